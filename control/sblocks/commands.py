"""What the commands of `vigil sblocks` do."""

import json
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from vigil.control import deployment, files
from vigil.control.live import Status, describe_hosts, require_root, show_status
from vigil.control.log_check import Check
from vigil.control.output import replay_counts, say, warn
from vigil.control.sblocks import live, records
from vigil.control.sblocks import state as stored
from vigil.control.sblocks.function import left_out, prepare, read_function
from vigil.control.sblocks.snort.read import read_rules
from vigil.control.state import claimed
from vigil.control.steps import read_counters
from vigil.toolchain import values
from vigil.toolchain.orderly import orderly
from vigil.validator.errors import InputError

_STAGES = {
    "up": "is up",
    "down": "is down",
    "uncontrolled": "has no controller; `vigil sblocks update` resumes it",
}


def rules(paths: Sequence[Path], out: Path | None) -> int:
    with orderly():
        found = read_rules(paths)
        if out and any(out.exists() and out.samefile(path) for path in paths):
            raise InputError(f"the table would overwrite {out}", remedy="give another --out")
        if out:
            files.replace(out, "".join(f"{row}\n" for row in found.rows).encode())
    counts = f"{len(found.honoured)} honoured, in {len(found.rows)} rows"
    say([*left_out(found), f"rules: {counts}; {len(found.left_out)} not honoured"])
    return int(bool(found.left_out))


def _print(reports: Iterable[records.Report], as_json: bool) -> None:
    if as_json:
        for report in reports:
            print(json.dumps(report))
    else:
        say(map(records.line_of, reports))


def replay(
    graph: str,
    given: Sequence[str],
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
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise InputError(done.stderr.strip().removeprefix("error: ") or "the function crashed")
        warn(line.removeprefix("warning: ") for line in done.stderr.splitlines())
        counters = read_counters(done.stdout)
        _print(
            records.replayed(out / "log.txt", it.legend) if counters.get("records logged") else (),
            as_json,
        )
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


def _describe(found: Status) -> Iterator[str]:
    stage = _STAGES.get(found["stage"], "is going down; `vigil sblocks destroy` finishes that")
    yield f"{found['function']} {stage}"
    for name, pid in found.get("pids", {}).items():
        condition = found.get("condition", "running") if name == stored.NODE else "running"
        yield f"  {name:<12}{f'{condition}, pid {pid}' if pid else 'dead'}"
    yield from (f"port {port}: {name}" for port, name in enumerate(found["interfaces"]))
    yield from describe_hosts(found)
    yield from filter(None, [found.get("disk_error")])
    if not found["proved"] and found["stage"] != "down":
        yield f"not proved: {found['graph']}"


def create(
    graph: str,
    given: Sequence[str],
    name: str | None,
    interfaces: Sequence[str],
    state: Path,
    unproved: bool,
) -> None:
    with orderly():
        it = read_function(graph, given)
    if name is not None and (not name or values.name_from(name) != name.lower()):
        raise InputError(
            f"{name!r} cannot be a name", remedy="use up to 32 letters, digits and `-`"
        )
    name = values.name_from(name or Path(it.source.name).name) or "function"
    require_root("sblocks", "create")
    with claimed(state):
        with orderly():
            stored.check_fit(state)
            if deployment.load(state):
                remedy = "use `vigil sblocks update` or `destroy`, or another --state"
                raise InputError(
                    f"{state} has the function {stored.load(state).name}", remedy=remedy
                )
            live.plan(name, it.ports, interfaces)  # a proof is long, so refuse what we can first
        prepared = prepare(it, not unproved)
        with orderly():
            live.create(state, name, interfaces, it, *prepared)
            say(_describe(live.status(state)))


def update(graph: str, given: Sequence[str], state: Path, unproved: bool) -> None:
    with orderly():
        live.deployed_for(state, it := read_function(graph, given))
    require_root("sblocks", "update")
    with claimed(state):
        prepared = prepare(it, not unproved)
        with orderly():
            restarted = live.update(state, it, *prepared)
    say(["Restarted, with no flows." if restarted else "The rules are in force, with no restart."])


def status(state: Path, as_json: bool) -> int:
    return show_status(state, live.status, _describe, as_json)


def alerts(state: Path, as_json: bool) -> int:
    with orderly():
        stored.load(state)
        _print(stored.reports(state, check := Check(state)), as_json)
    warn(f"{it.file or state}: {it.text}" for it in check.findings)
    return int(bool(check.findings))


def destroy(state: Path, force: bool) -> None:
    require_root("sblocks", "destroy")
    if not (state / deployment.FOLDER).is_dir():
        stored.load(state)  # a mistyped folder is an error
    with orderly(), claimed(state):
        say([f"The function is down{'' if live.destroy(state, force) else ' already'}."])
