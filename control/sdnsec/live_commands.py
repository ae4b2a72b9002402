"""The commands that build no switch: `status`, `reload`, `validate` and `down`."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from vigil.control import deployment
from vigil.control.live import Status, describe_hosts, describe_stage, require_root, show_status
from vigil.control.output import say, show
from vigil.control.sdnsec import live
from vigil.control.sdnsec import state as stored
from vigil.control.sdnsec.topology.read import read_topology
from vigil.control.state import claimed
from vigil.toolchain.orderly import orderly

_UNMET = {"denied": "denied", "unroutable": "with no path", "crowded_out": "with no room"}


def validate_hint(state: Path) -> str:
    return f"vigil sdnsec validate --state {shlex.quote(str(state))}"


def describe_routes(found: Status) -> Iterator[str]:
    kinds = ("paths", "trees", "failover_paths")
    yield "; ".join(f"{kind.replace('_', ' ')}: {found[kind]}" for kind in kinds)
    if unmet := [f"{found[key]} {words}" for key, words in _UNMET.items() if found[key]]:
        yield f"requests for a path: {', '.join(unmet)}"
    yield from (f"the link {a} -- {b} is down" for a, b in found["dead_links"])


def describe(found: Status) -> Iterator[str]:
    stage = describe_stage(found, "sdnsec")
    yield f"{found['network']} {stage}"
    width = max(map(len, found.get("pids", ())), default=0) + 2
    for name, pid in found.get("pids", {}).items():
        switch = found.get("switches", {}).get(name, {})
        words = [switch.get("condition", "running"), f"pid {pid}"] if pid else ["dead"]
        words += [f"{what}: {n}" for what, n in switch.items() if what != "condition" and n]
        words += [f"replaced by {found['replaced'][name]}"] if name in found["replaced"] else []
        yield f"  {name:<{width}}{', '.join(words)}"
        if ports := found["ports"].get(name):
            yield f"  {'':<{width}}{', '.join(f'port{at} {far}' for at, far in enumerate(ports))}"
    yield from describe_hosts(found)
    if "paths" in found:
        yield from describe_routes(found)
    if found.get("disk_error"):
        yield f"{found['disk_error']}; no route is issued or renewed"
    if found["unproved"] and found["stage"] != "down":
        yield f"not proved: {', '.join(found['unproved'])}"


def status(state: Path, as_json: bool) -> int:
    return show_status(state, live.status, describe, as_json)


def reload(path: Path, state: Path) -> None:
    topology = read_topology(path)
    stored.load(state)
    with orderly(), claimed(state):
        found = live.reload(state, topology, path)
    say(["The new rules are in force.", *describe_routes(found)])


def validate(state: Path, as_json: bool) -> int:
    from vigil.control.sdnsec import evidence, verdict  # they load the compiler

    with orderly():
        network, notes = stored.load(state), live.survey(state)
        data = verdict.verdict(evidence.examine(state), network, notes)
    show(data, verdict.describe(data), as_json)
    return 0 if data["valid"] else 1


def down(state: Path, force: bool) -> None:
    require_root("sdnsec", "down")
    if not (state / deployment.FOLDER).is_dir():
        stored.load(state)  # a mistyped folder is an error, but a damaged topology is no obstacle
    with orderly(), claimed(state):
        already = "" if live.down(state, force) else " already"
    say([f"The network is down{already}. Its logs are kept: {validate_hint(state)}"])
