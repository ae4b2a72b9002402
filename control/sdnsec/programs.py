"""Turns a topology into the programs of its switches, with their settings and tables."""

from collections.abc import Mapping, Sequence

from vigil.control.classes import rule_of
from vigil.control.launch import Launch, Proof, table_of
from vigil.control.programs import Progress, built, compiled, proof_of, refusal
from vigil.control.sdnsec.book import MOST_ROUTES
from vigil.control.sdnsec.topology.model import Switch, Topology
from vigil.toolchain.locate import NfSource, locate, shipped
from vigil.validator.errors import InputError

CORE, EDGE = "sdnsec/core", "sdnsec/edge"


def _shipped(switch: Switch) -> NfSource:
    return shipped(EDGE if switch.is_edge else CORE)


def replacements(topology: Topology, given: Sequence[str]) -> dict[str, NfSource]:
    """From options such as `--switch spine1=bad.c`."""
    found = {}
    for text in given:
        name, _, nf = text.partition("=")
        if (name := name.lower()) not in topology.by_name or not nf:
            remedy = f"write SWITCH=NF, where SWITCH is one of: {', '.join(topology.by_name)}"
            raise InputError(f"--switch {text} names no switch and NF", remedy=remedy)
        found[name] = locate(nf)
    return found


def _launch(topology: Topology, switch: Switch, source: NfSource) -> Launch:
    settings = {"PORTS": len(switch.ports), "LINK_TIMEOUT": topology.link_timeout}
    settings |= {"WATCHES": MOST_ROUTES, "TREES": MOST_ROUTES}
    rows = {}
    if switch.is_edge:
        settings["UPLINKS"] = switch.uplinks
        own = (host for host in topology.hosts if host.switch == switch.id)
        rows["stations"] = [f"{host.mac.hex(':')} {host.port}" for host in own]
        rows["classes"] = list(map(rule_of, topology.classes))
    tables = {name: table_of(lines) for name, lines in rows.items() if lines}
    texts = {name: str(value) for name, value in settings.items()}
    return Launch(built(source), texts, tables, compiled(source).interface.entry_points)


def prepare(
    topology: Topology, replaced: Mapping[str, NfSource], progress: Progress
) -> dict[str, Launch]:
    launches = {}
    for switch in topology.switches:
        progress(f"building {switch.name}")
        source = replaced.get(switch.name) or _shipped(switch)
        launches[switch.name] = _launch(topology, switch, source)
        if switch.name in replaced and (said := refusal(launches[switch.name])):
            remedy = f"it gets the settings and tables of {_shipped(switch).name}"
            raise InputError(f"{switch.name} cannot start: {said}", remedy=remedy)
    return launches


def proofs(
    topology: Topology, replaced: Mapping[str, NfSource], prove: bool, progress: Progress
) -> tuple[Proof, ...]:
    """What is known of the shipped programs that run. A replacement is not proved."""
    sources = dict.fromkeys(_shipped(it) for it in topology.switches if it.name not in replaced)
    return tuple(proof_of(source.name, source, prove, progress) for source in sources)
