"""From a policy's statements to its chain."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from vigil.control.auditbox.chain import (
    Action,
    Chain,
    Edge,
    Node,
    Retention,
    Sampling,
    TrafficClass,
)
from vigil.control.auditbox.policy import graph
from vigil.control.auditbox.policy.syntax import statements
from vigil.control.classes import Match, match_of
from vigil.control.statements import Claims, Statement, require, suggestion
from vigil.toolchain import pcap, values
from vigil.toolchain.image import qemu
from vigil.toolchain.locate import files_in, shipped_names
from vigil.validator.errors import InputError, Location

# The switch has a port for each node, and DPDK allows 32. The others are the shim's capacities.
MOST_NODES, MOST_PORTS, MOST_CLASSES, MOST_INSTRUCTIONS = 32, 63, 256, 4096
MOST_FILTER_TESTS = 128  # the time of libpcap's optimiser grows faster than their square
_RESERVED = ("controller", "switch", "fabric")


@dataclass(frozen=True)
class Policy:
    path: Path
    chain: Chain
    lines: dict[tuple[str, str], int]  # of each node's settings and tables, by the two names


@dataclass
class _Draft(Claims):
    path: Path
    options: dict[str, Any] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)
    classes: dict[str, tuple[TrafficClass, Match]] = field(default_factory=dict)
    edges: list[tuple[str, Statement]] = field(default_factory=list)
    boots: list[Statement] = field(default_factory=list)
    pipelets: dict[str, Location] = field(default_factory=dict)
    lines: dict[tuple[str, str], int] = field(default_factory=dict)
    heading: Statement | None = None  # the last line that is not `set`, `table`, `boot` or an edge

    def under(self, kind: str, line: Statement) -> str:
        if not self.heading or self.heading.kind != kind:
            remedy = f"move it below the `{kind}` line that it is about"
            raise InputError(f"this line belongs to no {kind}", line.where, remedy)
        return str(self.heading.words["name"])


def _find_nf(text: str, draft: _Draft, where: Location) -> str:
    path = (draft.path.parent / text).resolve()
    try:
        if (path.suffix.lower() == ".c" and path.is_file()) or files_in(path, ".c"):
            return str(path)
    except InputError as error:
        raise InputError(error.message, where, "correct it") from None
    known = [name for name in shipped_names() if not name.startswith("auditbox/")]
    if text.lower() not in known:
        remedy = f"name a C file or a folder, from the policy's own; or one of: {', '.join(known)}"
        raise InputError(f"there is no NF {text!r}", where, suggestion(text, known, remedy))
    return text.lower()


def _add_node(draft: _Draft, line: Statement) -> None:
    name, interface = values.name(line.words["name"]), line.words.get("interface")
    draft.claim(f"the node {name}", line)
    if name in _RESERVED:
        raise InputError(f"the name {name} is reserved", line.where, "choose another")
    if len(draft.nodes) == MOST_NODES:
        raise InputError(f"a chain has at most {MOST_NODES} nodes", line.where, "split it")
    if interface is not None:
        draft.claim(f"the interface {interface}", line)
        if not re.fullmatch(r"\w[\w.-]{0,14}", interface, re.ASCII):
            raise ValueError(f"{interface!r} is not an interface's name")
    nf = _find_nf(line.words.get("nf", name), draft, line.where) if line.kind == "nf" else None
    number, ports = len(draft.nodes) + 1, 2 if nf else 1
    draft.nodes[name] = Node(name, number, nf, ports, interface=interface, line=line.where.line)


def _add_setting(draft: _Draft, line: Statement) -> None:
    node, name, value = (
        draft.nodes[draft.under("nf", line)],
        line.words["name"],
        line.words["value"],
    )
    draft.claim(f"{node.name}'s {name.lower()}", line)
    draft.lines[node.name, name] = line.where.line
    if line.kind == "table":
        if not (path := (draft.path.parent / value).resolve()).is_file():
            raise InputError(
                f"there is no file {path}", line.where, "name it from the policy's folder"
            )
        node = replace(node, tables=(*node.tables, (name, str(path))))
    elif name.upper() == "PORTS":
        node = replace(node, ports=values.number(value, 2, MOST_PORTS, "a number of ports"))
    else:
        node = replace(node, settings=(*node.settings, (name, value)))
    draft.nodes[node.name] = node


def _add_class(draft: _Draft, line: Statement) -> None:
    added = TrafficClass(**{k: v.lower() for k, v in line.words.items()}, line=line.where.line)
    draft.claim(f"the class {values.name(added.name)}", line)
    if len(draft.classes) == MOST_CLASSES:
        raise InputError(f"a chain has at most {MOST_CLASSES} classes", line.where, "merge some")
    match = match_of(added)
    for earlier, wider in draft.classes.values():
        if wider.covers(match):
            message = f"no packet is of this class, since {earlier.name} matches it first"
            raise InputError(message, line.where, f"move it above line {earlier.line}")
    draft.classes[added.name] = added, match


def _sampling(line: Statement) -> Sampling:
    text = line.words.get("filter", "")
    try:
        if len(re.findall(r"\b(?:and|or)\b|&&|\|\|", text)) >= MOST_FILTER_TESTS:
            raise ValueError(f"it joins over {MOST_FILTER_TESTS} tests")
        if len(pcap.compile_filter(text)) > MOST_INSTRUCTIONS:
            raise ValueError(f"it takes over {MOST_INSTRUCTIONS} instructions")
    except ValueError as error:
        remedy = "write it as for tcpdump: see `man pcap-filter`"
        raise InputError(f"bad filter: {error}", line.where, remedy) from None
    by_flow, rate = line.words["unit"] == "flows", values.share(line.words["rate"])
    return Sampling(rate, "flow" if by_flow else "packet", text, line.where.line)


def _option(line: Statement) -> dict[str, Any]:
    words = line.words
    match line.kind:
        case "chain":
            return {"name": values.name(words["name"])}
        case "mode":
            return {"mode": words["mode"]}
        case "sample":
            return {"sampling": _sampling(line)}
        case "rotate":
            return {"rotation": values.duration(words["value"], "10s", "3650d")}
        case "probe":
            return {"probe": values.duration(words["value"], "100ms", "1d")}
        case "log":
            return {"log_rate": values.log_rate(words["value"])}
        case "flows":
            return {
                "flows": values.number(words["value"], 1, graph.MOST_FLOWS, "a number of flows")
            }
    age = values.duration(words["age"], "1m", "36500d") if "age" in words else Retention.age
    size = values.size(words["size"], "1MB", "1000TB") if "size" in words else Retention.size
    return {"retention": Retention(age, size)}


def _take(draft: _Draft, line: Statement) -> None:
    match line.kind:
        case "set" | "table":
            return _add_setting(draft, line)
        case "edge":
            return draft.edges.append((draft.under("pipelet", line), line))
        case "boot":
            return draft.boots.append(line)
        case "gateway" | "nf":
            _add_node(draft, line)
        case "class":
            _add_class(draft, line)
        case "pipelet":
            draft.claim(f"the pipelet {values.name(line.words['name'])}", line)
            draft.pipelets[line.words["name"]] = line.where
        case _:
            draft.claim(f"`{line.kind}`", line)
            draft.options |= _option(line)
    draft.heading = line


def _boot(draft: _Draft, line: Statement) -> None:
    name, memory = line.words["name"], line.words.get("memory", f"{qemu.DEFAULT_MEMORY}MiB")
    require(name, draft.nodes, "node", line, f"`nf {name} = ...` or `gateway {name}`")
    draft.claim(f"how {name} boots", line)
    size = values.size(memory, f"{qemu.LEAST_MEMORY}MiB", f"{qemu.MOST_MEMORY >> 10}GiB")
    draft.nodes[name] = replace(draft.nodes[name], nfos_memory=size >> 20)


def _end(draft: _Draft, line: Statement, which: str) -> tuple[str, int]:
    name, text = line.words[which], line.words.get(f"{which}_port")
    require(name, draft.nodes, "node", line, f"`nf {name} = ...` or `gateway {name}`")
    node = draft.nodes[name]
    if node.nf is None:
        if text not in (None, "0"):
            raise InputError(f"the gateway {name} has one port", line.where, f"write just {name}")
        return name, 0
    if text is None:
        raise InputError(f"which port of {name}?", line.where, f"write {name}.0 or {name}.1")
    fixed = f"{name}'s ports" in draft.once
    port = values.number(text, 0, (node.ports if fixed else MOST_PORTS) - 1, f"a port of {name}")
    draft.nodes[name] = replace(node, ports=max(node.ports, port + 1))
    return name, port


def _edge(draft: _Draft, pipelet: str, line: Statement) -> Edge:
    if (name := line.words.get("class")) is not None:
        require(name, draft.classes, "class", line, f"`class {name} = ...`")
    ends = *_end(draft, line, "source"), *_end(draft, line, "target")
    action = cast(Action, line.words.get("action", "alert"))
    return Edge(pipelet, *ends, name, action, line.where.line)


def _check(draft: _Draft, chain: Chain) -> None:
    file, filled = str(draft.path), graph.pipelets(chain)
    for name, where in draft.pipelets.items():
        if name not in filled:
            raise InputError(f"the pipelet {name} has no edge", where, "add some, or remove it")
    if not chain.edges:
        remedy = "add a line `pipelet NAME`, and below it edges such as `lan -> fw.0`"
        raise InputError("this policy has no pipelet", Location(file), remedy)
    for fault in graph.faults(chain):
        raise InputError(fault.message, Location(file, fault.line), fault.remedy)
    for node in chain.nodes:
        if (needed := graph.flow_capacity(chain, node)) > graph.MOST_FLOWS:
            message = (
                f"{node.name} would need room for {needed} flows, of {graph.MOST_FLOWS} at most"
            )
            where = draft.once.get("`flows`", Location(file, node.line))
            raise InputError(message, where, f"admit fewer than {chain.flows}, with `flows N`")
    if chain.mode == "packet" and chain.sampling.unit == "flow":
        remedy = "sample packets, or use `mode flow`"
        raise InputError("packet mode knows no flows", draft.once["`sample`"], remedy)
    if chain.mode == "packet" and "`probe`" in draft.once:
        remedy = "remove this line, or use `mode flow`"
        raise InputError("packet mode does not notice loss", draft.once["`probe`"], remedy)


def read_policy(path: Path) -> Policy:
    draft, edges = _Draft(path), []
    try:
        for line in statements(path):
            _take(draft, line)
        for line in draft.boots:
            _boot(draft, line)
        for pipelet, line in draft.edges:
            edges.append(_edge(draft, pipelet, line))
    except (ValueError, OSError, RuntimeError) as error:
        raise InputError(str(error), line.where, "correct it") from None
    stem = values.name_from(path.stem) or "chain"
    classes = tuple(added for added, _ in draft.classes.values())
    options: dict[str, Any] = {"name": stem, "mode": "flow"} | draft.options
    chain = Chain(nodes=tuple(draft.nodes.values()), edges=tuple(edges), classes=classes, **options)
    _check(draft, chain)
    return Policy(path, chain, draft.lines)
