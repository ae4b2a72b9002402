"""The commands that start from a topology: `check`, `up` and `replay`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vigil.control import captures
from vigil.control.launch import Launch
from vigil.control.output import replay_counts, say
from vigil.control.programs import SECONDS, Progress
from vigil.control.replaying import Outcome
from vigil.control.sdnsec import live, programs
from vigil.control.sdnsec import replay as replayer
from vigil.control.sdnsec.incidents import read_incident
from vigil.control.sdnsec.live_commands import describe, describe_routes, validate_hint
from vigil.control.sdnsec.state import How, Network, check_fit
from vigil.control.sdnsec.topology.model import Rule, Topology
from vigil.control.sdnsec.topology.read import read_topology
from vigil.control.state import claimed
from vigil.toolchain.locate import NfSource
from vigil.toolchain.orderly import orderly
from vigil.toolchain.supervise import supervise


@dataclass(frozen=True)
class Request:
    topology: Path
    state: Path
    unproved: bool
    switches: Sequence[str]


def _prepare(
    topology: Topology, how: How, replaced: Mapping[str, NfSource], unproved: bool
) -> tuple[Network, dict[str, Launch]]:
    def work(tell: Progress) -> tuple[Network, dict[str, Launch]]:
        launches = programs.prepare(topology, replaced, tell)
        proofs = programs.proofs(topology, replaced, not unproved, tell)
        others = tuple((name, source.name) for name, source in replaced.items())
        return Network(how, topology, proofs, others), launches

    return supervise(work, SECONDS)


def _rule(topology: Topology, rule: Rule) -> str:
    words = [", ".join(rule.sources), "->", ", ".join(rule.targets)]
    if rule.classes:
        words += "if", " or ".join(topology.classes[at].name for at in rule.classes)
    if not (it := rule.treatment):
        return " ".join(["deny", *words])
    if it.via:
        words += "via", " then ".join(topology.by_id[switch].name for switch in it.via)
    options = {"no detour": it.no_detour, "monitor": it.monitor, "static": it.static}
    options[f"report {it.reports}"] = it.reports != "egress"
    return " ".join(["allow", *words, *filter(options.__getitem__, options)])


def _outline(topology: Topology) -> Iterator[str]:
    yield f"{topology.name} is a sound topology"
    for switch in topology.switches:
        kind = "edge" if switch.is_edge else "core"
        yield f"  {kind} switch {switch.name}, ID {switch.id:#x}: {', '.join(switch.ports)}"
    for host in topology.hosts:
        yield f"  host {host.name}: {host.mac.hex(':')} {host.address}".rstrip()
    for group in topology.groups:
        yield f"  group {group.name}: {group.mac.hex(':')} to {', '.join(group.members)}"
    yield from (f"  {_rule(topology, rule)}" for rule in topology.rules)
    if not any(rule.treatment for rule in topology.rules):
        yield "It allows no flow. A line `allow any -> any, broadcast` would allow all."


def check(path: Path) -> None:
    say(_outline(read_topology(path)))


def up(request: Request) -> None:
    topology, state = read_topology(request.topology), request.state
    replaced = programs.replacements(topology, request.switches)
    live.SYSTEM.require_root("up")
    with claimed(state):
        with orderly():
            if live.resume(state, topology, request.topology, request.unproved, bool(replaced)):
                say(
                    ["Resumed, with the switches that were running.", *describe(live.status(state))]
                )
                return
            check_fit(state, topology, "live")
            live.plan(topology)  # a proof is long, so refuse what we can first
        prepared = _prepare(topology, "live", replaced, request.unproved)
        with orderly():
            live.up(state, *prepared)
            say(describe(live.status(state)))


def _summary(topology: Topology, outcome: Outcome, state: Path) -> Iterator[str]:
    for name in (host.name for host in topology.hosts):
        yield f"{name}: {outcome.entered[name]} sent, {outcome.left[name]} received"
    yield from replay_counts(outcome.skipped, outcome.counters)
    yield from describe_routes(outcome.status)
    yield f"Next: {validate_hint(state)}"


def replay(
    request: Request, given: Sequence[str], at: Sequence[str], out: Path, fabric: bool
) -> None:
    topology, state = read_topology(request.topology), request.state
    replaced = programs.replacements(topology, request.switches)
    incidents = [read_incident(text, topology) for text in at]
    with orderly():
        outputs = replayer.output_paths(topology, out, fabric).values()
        inputs = captures.named(given, [host.name for host in topology.hosts], "host", outputs)
    with claimed(state):
        with orderly():
            check_fit(state, topology, "replay")
        prepared = _prepare(topology, "replay", replaced, request.unproved)
        with orderly():
            outcome = replayer.replay(state, *prepared, inputs, incidents, out, fabric)
    say(_summary(topology, outcome, state))
