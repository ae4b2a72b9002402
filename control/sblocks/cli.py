"""The arguments of `vigil sblocks`. Its work is imported late, so other commands start sooner."""

from pathlib import Path
from typing import Annotated

import typer
from vigil.control.options import AsJson, Force, State, Unproved, commands_for

app = commands_for("Run security functions that are graphs of elements, live or over captures.")
_STATE = Path("vigil-sblocks")
Graph = Annotated[
    str, typer.Argument(metavar="GRAPH", help="A .click file, or ddos, firewall or ids.")
]
Rules = Annotated[
    list[str] | None, typer.Option(metavar="[ELEMENT=]FILE", help="Firewall or Snort rules.")
]


@app.command()
def rules(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Snort rules.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="For their table.")] = None,
) -> None:
    """List by line each Snort rule that cannot be honoured.

    Exit 0: all are honoured. 1: some are not. 2: bad input.
    """
    from vigil.control.sblocks import commands

    raise typer.Exit(commands.rules(files, out))


@app.command()
def replay(
    graph: Graph,
    inputs: Annotated[list[str], typer.Option("--in", metavar="PORT=FILE", help="A capture.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For what is forwarded.")],
    rules: Rules = None,
    unproved: Unproved = False,
    as_json: AsJson = False,
) -> None:
    """Prove a function, run it over captures, and print its alerts. It needs no privileges."""
    from vigil.control.sblocks import commands

    commands.replay(graph, rules or [], inputs, out, unproved, as_json)


@app.command()
def create(
    graph: Graph,
    rules: Rules = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="By default, the graph's.")
    ] = None,
    iface: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An interface for the next port.")
    ] = None,
    state: State = _STATE,
    unproved: Unproved = False,
) -> None:
    """Prove a function, and start it."""
    from vigil.control.sblocks import commands

    commands.create(graph, rules or [], name, iface or [], state, unproved)


@app.command()
def update(
    graph: Graph, rules: Rules = None, state: State = _STATE, unproved: Unproved = False
) -> None:
    """Give a live function this graph and these rules. A firewall's rules need no restart."""
    from vigil.control.sblocks import commands

    commands.update(graph, rules or [], state, unproved)


@app.command()
def status(state: State = _STATE, as_json: AsJson = False) -> None:
    """Show a live function.

    Exit 0: all is running. 1: it is not. 2: bad input.
    """
    from vigil.control.sblocks import commands

    raise typer.Exit(commands.status(state, as_json))


@app.command()
def alerts(state: State = _STATE, as_json: AsJson = False) -> None:
    """Print the alerts and logged frames that are stored, oldest first.

    Exit 0: the log is as it was written. 1: it is not. 2: bad input.
    """
    from vigil.control.sblocks import commands

    raise typer.Exit(commands.alerts(state, as_json))


@app.command()
def destroy(state: State = _STATE, force: Force = False) -> None:
    """Remove a live function's processes and namespaces. Its alerts stay."""
    from vigil.control.sblocks import commands

    commands.destroy(state, force)
