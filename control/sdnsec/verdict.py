"""What `vigil sdnsec validate` says, with names in the place of IDs."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from vigil.control.launch import not_proved
from vigil.control.sdnsec.evidence import Evidence, Problem
from vigil.control.sdnsec.paths import switches_of
from vigil.control.sdnsec.routes import FailoverPath, Route, Tree
from vigil.control.sdnsec.state import Network
from vigil.control.sdnsec.topology.model import Topology
from vigil.toolchain.values import SECOND

Data = dict[str, Any]
_MOST_SHOWN = 50


def _names(topology: Topology, switches: Sequence[int]) -> list[str]:
    return [topology.by_id[switch].name for switch in switches]


def _route(topology: Topology, route: Route) -> Data:
    data: Data = {"id": route.id, "switches": _names(topology, switches_of(route))}
    if isinstance(route, FailoverPath):
        return data | {"kind": "failover", "from": data["switches"][0], "to": data["switches"][-1]}
    names = {group.mac: group.name for group in reversed(topology.groups)}
    names |= {host.mac: host.name for host in topology.hosts}
    source, target = (names.get(mac, mac.hex(":")) for mac in (route.flow.src, route.flow.dst))
    return data | {
        "kind": "tree" if isinstance(route, Tree) else "path",
        "from": source,
        "to": target,
    }


def _finding(found: Evidence, problem: Problem) -> Data:
    topology, seconds = found.topology, min(max(found.first_times[problem] // SECOND, 0), 2**32)
    return {
        "kind": problem.kind,
        "text": problem.text,
        "switches": _names(topology, problem.switches),
        "skipped": _names(topology, problem.skipped),
        "route": None if problem.route is None else _route(topology, found.routes[problem.route]),
        "packets": found.packets[problem],
        "first": f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}",
    }


def _notes(found: Evidence, network: Network) -> Iterator[str]:
    yield from found.notes
    for ends, packets in found.excused.items():
        link = " -> ".join(_names(found.topology, ends))
        yield f"packets lost on {link} as that link went down: {packets}"
    if found.sampled:
        yield f"routes with too many packets to report each: {len(found.sampled)}"
    if unproved := not_proved(network.proofs):
        yield f"not proved: {', '.join(unproved)}"


def verdict(found: Evidence, network: Network, notes: Sequence[str]) -> Data:
    problems = sorted(found.first_times, key=found.first_times.__getitem__)
    return {
        "format": 1,
        "network": found.topology.name,
        "valid": not problems and not found.damage,
        "reports": found.reports,
        "routes": len(found.routes),
        "compared": found.compared,
        "findings": [_finding(found, problem) for problem in problems],
        "damage": found.damage,
        "notes": [*notes, *_notes(found, network)],
    }


def _lines(finding: Data) -> Iterator[str]:
    skipped = f"; it skipped {', '.join(finding['skipped'])}" * bool(finding["skipped"])
    yield f"{finding['kind']} at {' -> '.join(finding['switches'])}: {finding['text']}{skipped}"
    if route := finding["route"]:
        ends, way = f"from {route['from']} to {route['to']}", ", ".join(route["switches"])
        yield f"  {route['kind']} {route['id']} {ends}, through {way}"
    yield f"  packets: {finding['packets']}, from {finding['first']}"


def describe(data: Data) -> Iterator[str]:
    for finding in data["findings"][:_MOST_SHOWN]:
        yield from _lines(finding)
    if (more := len(data["findings"]) - _MOST_SHOWN) > 0:
        yield f"and {more} more findings, which --json gives"
    yield from (f"the logs are damaged: {text}" for text in data["damage"])
    yield from (f"note: {text}" for text in data["notes"])
    count = len(data["findings"]) + len(data["damage"])
    outcome = f"{count} finding{'s' * (count > 1)}" if count else "all is well"
    checked = f"reports checked: {data['reports']}; routes with counts compared: {data['compared']}"
    yield f"{data['network']}: {outcome} ({checked})"
