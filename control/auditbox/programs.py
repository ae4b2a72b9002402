"""Turns a policy into the programs of its nodes, with their settings and tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vigil.control.auditbox.chain import SWITCH, Chain, Node, Proof
from vigil.control.auditbox.policy.graph import flow_capacity, routes
from vigil.control.auditbox.policy.read import Policy
from vigil.control.classes import rule_of
from vigil.control.launch import Launch, table_of
from vigil.control.machines import Image
from vigil.control.programs import Progress, built, compiled, image_of, proof_of, refusal
from vigil.toolchain import pcap
from vigil.toolchain.image.recipe import Recipe, Table, one_line, read_table
from vigil.toolchain.image.stack import Shape
from vigil.toolchain.locate import NfSource, shipped
from vigil.validator.errors import InputError, Location

GATEWAY, SHIM, HONEST_SWITCH = "auditbox/gateway", "auditbox/shim", "auditbox/switch"


def own_settings(chain: Chain, node: Node) -> dict[str, str]:
    """Of a gateway, or of the shim around an NF."""
    settings = {"ID": node.id, "FLOW_MODE": int(chain.mode == "flow")}
    settings["FLOWS"] = flow_capacity(chain, node)
    if node.nf is None:
        settings["ADMITTED_FLOWS"] = chain.flows
        settings["SAMPLE_RATE"] = round(chain.sampling.rate * 2**32)
        settings["SAMPLE_FLOWS"] = int(chain.sampling.unit == "flow")
    return {name: str(value) for name, value in settings.items()}


def own_tables(chain: Chain, node: Node) -> dict[str, list[str]]:
    ids = {other.name: other.id for other in chain.nodes}
    links = {ids[e.source]: e.target_port + 1 for e in chain.edges if e.target == node.name}
    tables = {
        "classes": [rule_of(traffic_class) for traffic_class in chain.classes],
        "hops": [
            f"{port + 1} {position} {ids[edge.target]}"
            for position, name in enumerate([*(it.name for it in chain.classes), None])
            for (source, port), edge in routes(chain, name).items()
            if source == node.name
        ],
        "links": [f"{sender} {port}" for sender, port in links.items()],
    }
    if node.nf is None and chain.sampling.filter:
        code = pcap.compile_filter(chain.sampling.filter)
        tables["filter"] = [" ".join(map(str, instruction)) for instruction in code]
    return {name: rows for name, rows in tables.items() if rows}


def _table_file(policy: Policy, node: Node, name: str, path: str) -> bytes:
    try:
        return read_table(f"{name}={path}").rows
    except InputError as error:
        where = Location(str(policy.path), policy.lines[node.name, name])
        raise InputError(error.message, where, error.remedy) from None


def _launch_of(policy: Policy, node: Node) -> Launch:
    settings, rows = own_settings(policy.chain, node), own_tables(policy.chain, node)
    tables = {name: table_of(lines) for name, lines in rows.items()}
    if node.nf is None:
        return Launch(built(shipped(GATEWAY)), settings, tables)
    inner = shipped(node.nf)
    return Launch(
        built(shipped(SHIM), inner),
        {f"outer.{name}": value for name, value in settings.items()}
        | {"PORTS": str(node.ports), **dict(node.settings)},
        {f"outer.{name}": data for name, data in tables.items()}
        | {name: _table_file(policy, node, name, path) for name, path in node.tables},
        compiled(inner).interface.entry_points,
    )


def _check_start(policy: Policy, node: Node, launch: Launch) -> None:
    if said := refusal(launch, node.tables):
        given = [
            *((n, n) for n, _ in node.settings),
            *((n, n) for n, _ in node.tables),
            *node.tables,
        ]
        found = [
            (match.start(), policy.lines[node.name, name])
            for name, word in given
            if (match := re.search(rf"(?<!\w){re.escape(word)}(?!\w)", said, re.IGNORECASE))
        ]
        where = Location(str(policy.path), min(found)[1] if found else node.line)
        remedy = f"`vigil run {node.nf or GATEWAY} --help` lists its settings and tables"
        raise InputError(f"{node.name} cannot start: {said}", where, remedy)


def _switch(chain: Chain, source: NfSource, given: Sequence[str]) -> Launch:
    interface, settings = compiled(source).interface, {"PORTS": str(len(chain.nodes))}
    if any(setting.name == "FLOW_MODE" for setting in interface.settings):
        settings["FLOW_MODE"] = str(int(chain.mode == "flow"))
    for name, equals, value in (text.partition("=") for text in given):
        if not equals or name.upper() in map(str.upper, settings):
            problem = "is already set" if equals else "needs a value, as in NAME=VALUE"
            raise InputError(f"--switch-set {name} {problem}")
        settings[name] = value
    launch = Launch(built(source), settings, {}, interface.entry_points)
    if said := refusal(launch):
        raise InputError(f"the switch cannot start: {said}")
    return launch


def prepare(
    policy: Policy,
    switch: NfSource | None = None,
    switch_settings: Sequence[str] = (),
    progress: Progress = lambda _: None,
) -> dict[str, Launch]:
    """Builds each node and the switch, and sees that they start."""
    launches = {}
    for node in policy.chain.nodes:
        progress(f"building {node.name}")
        launches[node.name] = _launch_of(policy, node)
        _check_start(policy, node, launches[node.name])
    progress("building the switch")
    source = switch or shipped(HONEST_SWITCH)
    return launches | {SWITCH: _switch(policy.chain, source, switch_settings)}


def images(
    policy: Policy, launches: dict[str, Launch], prove: bool, progress: Progress
) -> dict[str, Image]:
    """Of the nodes that boot on NFOS, with the settings and tables of their launches."""
    found = {}
    for node in (node for node in policy.chain.nodes if node.nfos_memory):
        launch, outer = launches[node.name], compiled(shipped(SHIM if node.nf else GATEWAY))
        inner = compiled(shipped(node.nf)) if node.nf else None
        try:
            recipe = Recipe(
                outer,
                inner,
                Shape("e1000", 1 if inner else 2, link=True, wrapped=inner is not None),
                tuple(one_line(f"{name}={value}") for name, value in launch.settings.items()),
                tuple(Table(name, name, rows) for name, rows in launch.tables.items()),
                policy.chain.log_rate,
            )
        except InputError as error:
            raise InputError(error.message, _place(policy, node), error.remedy) from None
        found[node.name] = image_of(recipe, prove, progress, _place(policy, node))
    return found


def _place(policy: Policy, node: Node) -> Location:
    return Location(str(policy.path), node.line)


def with_proofs(
    policy: Policy, prove: bool, progress: Progress, booted: Mapping[str, Image]
) -> Chain:
    """The chain, with what is known of each trusted program. The switch is not one."""
    users = {node.nf: node for node in reversed(policy.chain.nodes) if node.nf}
    names, found = [*reversed(users), GATEWAY, *[SHIM] * bool(users)], []
    for name in names:
        where = _place(policy, users[name]) if name in users else None
        found.append(proof_of(name, shipped(name), prove, progress, where))
    for name, it in booted.items():
        found.append(Proof(f"NFOS under {name}", prove, it.facts["stack"]["bitcode_sha256"]))
    return replace(policy.chain, proofs=tuple(found))
