"""The arguments of `vigil splitbox`. Its work is imported late, so other commands start sooner."""

from pathlib import Path
from typing import Annotated

import typer
from vigil.control.options import AsJson, Unproved, commands_for
from vigil.control.splitbox.model import MOST_PROCESSORS

app = commands_for("Run rules on processors that do not learn them, live or over captures.")
_STATE = Path("vigil-splitbox")
State = Annotated[Path, typer.Option(metavar="DIR", help="The folder for its keys and blinds.")]
Rules = Annotated[
    Path, typer.Argument(metavar="RULES", help="A rule file, or a folder of bundles.")
]
Back = Annotated[
    Path | None, typer.Option(metavar="RULES", help="Rules for what goes from inside to outside.")
]
Processors = Annotated[
    int | None,
    typer.Option(metavar="N", min=2, max=MOST_PROCESSORS, help="In place of the file's number."),
]


@app.command("compile")
def compile_rules(
    rules: Annotated[Path, typer.Argument(metavar="RULES", help="A rule file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the bundles.")] = Path("bundles"),
    processors: Processors = None,
    generation: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32, help="One more than the nodes have.")
    ] = 0,
) -> None:
    """Make a bundle for each party, and warn of the matches that a processor could guess."""
    from vigil.control.splitbox import commands

    commands.compile_to(rules, out, processors, generation)


@app.command()
def up(
    rules: Rules,
    back: Back = None,
    processors: Processors = None,
    state: State = _STATE,
    unproved: Unproved = False,
) -> None:
    """Prove the nodes and start them, or resume a box that lost its controller."""
    from vigil.control.splitbox import commands

    commands.up(commands.Request(rules, back, processors, unproved), state)


@app.command()
def replay(
    rules: Rules,
    inputs: Annotated[list[str], typer.Option("--in", metavar="FILE", help="What comes in.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For what is forwarded.")],
    fabric: Annotated[bool, typer.Option("--fabric", help="Capture the datagrams too.")] = False,
    processors: Processors = None,
    unproved: Unproved = False,
) -> None:
    """Prove the nodes and run them over captures. It needs no privileges."""
    from vigil.control.splitbox import commands

    commands.replay(commands.Request(rules, None, processors, unproved), inputs, out, fabric)


@app.command()
def status(state: State = _STATE, as_json: AsJson = False) -> None:
    """Show a live box's nodes and blinds.

    Exit 0: all is running. 1: it is down, or a node is. 2: bad input.
    """
    from vigil.control.splitbox import live_commands

    raise typer.Exit(live_commands.status(state, as_json))


@app.command()
def renew(
    rules: Annotated[Path | None, typer.Argument(metavar="[RULES]", help="New rules.")] = None,
    back: Back = None,
    processors: Processors = None,
    state: State = _STATE,
) -> None:
    """Give a live box new blinds, and any new rules, with no packet lost."""
    from vigil.control.splitbox import commands

    commands.renew(commands.Request(rules, back, processors), state)


@app.command()
def down(state: State = _STATE) -> None:
    """Remove a live box's processes, namespaces and blinds."""
    from vigil.control.splitbox import live_commands

    live_commands.down(state)


@app.command()
def load(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="One party's file.")],
    control: Annotated[Path, typer.Argument(metavar="SOCKET", help="Its node's --control.")],
) -> None:
    """Put a bundle into a node that you started with `vigil run`."""
    from vigil.control.splitbox import live_commands

    live_commands.load(bundle, control)
