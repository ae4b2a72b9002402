"""The commands of `vigil sblocks` that read rules or a graph."""

import secrets
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from vigil.control import deployment, files
from vigil.control.launch import table_of
from vigil.control.output import replay_counts, say, warn
from vigil.control.sblocks import live, records, starting, wiring
from vigil.control.sblocks import state as stored
from vigil.control.sblocks.function import Given as Given
from vigil.control.sblocks.function import left_out, prepare, prepare_live, read_function
from vigil.control.sblocks.live_commands import describe, print_each
from vigil.control.sblocks.snort.read import read_rules
from vigil.control.sblocks.state import Housing as Housing
from vigil.control.state import claimed
from vigil.control.steps import read_counters
from vigil.toolchain import values
from vigil.toolchain.orderly import orderly
from vigil.validator.errors import InputError


def rules(paths: Sequence[Path], out: Path | None) -> int:
    with orderly():
        found = read_rules(paths)
        if out and any(out.exists() and out.samefile(path) for path in paths):
            raise InputError(f"the table would overwrite {out}", remedy="give another --out")
        if out:
            files.replace(out, table_of(found.rows))
    counts = f"{len(found.honoured)} honoured, in {len(found.rows)} rows"
    say([*left_out(found), f"rules: {counts}; {len(found.left_out)} not honoured"])
    return int(bool(found.left_out))


def replay(
    graph: str,
    given: Given,
    inputs: Sequence[str],
    out: Path,
    unproved: bool,
    as_json: bool,
) -> None:
    with orderly():
        it = read_function(graph, given)
    launch, _ = prepare(it, not unproved)
    with orderly(), TemporaryDirectory() as folder:
        command = [str(launch.program), *launch.arguments(Path(folder)), "--out", str(out)]
        command += (word for text in inputs for word in ("--in", text))
        if given.keys:  # or two replays could encrypt with the same nonces
            command += "--seed", str(secrets.randbits(64))
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise InputError(done.stderr.strip().removeprefix("error: ") or "the function crashed")
        warn(line.removeprefix("warning: ") for line in done.stderr.splitlines())
        counters = read_counters(done.stdout)
        if counters.get("records logged"):
            print_each(records.replayed(out / "log.txt", it.legend), records.line_of, as_json)
    if not as_json:
        came, went = (
            sum(counters[f"port {n} {what}"] for n in range(it.ports))
            for what in ("received", "sent")
        )
        say(
            [
                f"{came} frames came in, and {went} were forwarded",
                *replay_counts(0, {it.source.name: counters}),
            ]
        )


def create(
    graph: str,
    given: Given,
    housing: Housing,
    interfaces: Sequence[str],
    state: Path,
    unproved: bool,
) -> None:
    """By default its name is the graph's."""
    with orderly():
        it = read_function(graph, given)
    if housing.name and values.name_from(housing.name) != housing.name.lower():
        remedy = "use up to 32 letters, digits and `-`"
        raise InputError(f"{housing.name!r} cannot be a name", remedy=remedy)
    name = values.name_from(housing.name or Path(it.source.name).name) or "function"
    housing = replace(housing, name=name)
    live.SYSTEM.require_root("create")
    with claimed(state):
        with orderly():
            stored.check_fit(state)
            if deployment.load(state):
                remedy = "use `vigil sblocks update` or `destroy`, or another --state"
                raise InputError(
                    f"{state} has the function {stored.load(state).name}", None, remedy
                )
            wiring.plan(
                housing, it.ports, interfaces
            )  # a proof is long, so refuse what we can first
        prepared = prepare_live(it, housing, not unproved)
        with orderly():
            starting.create(state, housing, interfaces, it, prepared)
            say(describe(live.status(state)))


def update(graph: str, given: Given, state: Path, unproved: bool) -> None:
    with orderly():
        starting.deployed_for(state, it := read_function(graph, given))
    live.SYSTEM.require_root("update")
    with claimed(state):
        prepared = prepare_live(it, stored.load(state).housing, not unproved)
        with orderly():
            restarted = starting.update(state, it, prepared)
    say(["Restarted, with no flows." if restarted else "The rules are in force, with no restart."])
