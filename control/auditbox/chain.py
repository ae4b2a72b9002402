"""A compiled policy, and the file in the state folder that holds it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vigil.control import stored
from vigil.control.classes import TrafficClass as TrafficClass
from vigil.control.launch import Proof as Proof
from vigil.toolchain.values import DAY as DAY
from vigil.toolchain.values import SECOND as SECOND

VERSION, FILE = 1, "chain.json"
SWITCH = "switch"  # its name among those of the nodes

Mode = Literal["packet", "flow"]
Action = Literal["drop", "alert"]


@dataclass(frozen=True)
class Node:
    """A gateway, or an NF in its shim. Its port p is the plain port p + 1 of log records."""

    name: str
    id: int
    nf: str | None = None  # a shipped name or an absolute path; None for a gateway
    ports: int = 1  # a gateway has only its outside, port 0
    settings: tuple[tuple[str, str], ...] = ()
    tables: tuple[tuple[str, str], ...] = ()  # each with the absolute path of its file
    interface: str | None = None  # a gateway's outside, if it is an existing interface
    line: int = 0
    nfos_memory: int | None = None  # in MiB, of its virtual machine, if it boots on NFOS


@dataclass(frozen=True)
class Edge:
    pipelet: str
    source: str
    source_port: int
    target: str
    target_port: int
    traffic_class: str | None = None  # None takes all that no other edge from that port names
    action: Action = "alert"
    line: int = 0


@dataclass(frozen=True)
class Sampling:
    rate: float = 0.0  # from 0 to 1
    unit: Literal["packet", "flow"] = "packet"
    filter: str = ""  # as tcpdump takes it; an empty one matches all
    line: int = 0


@dataclass(frozen=True)
class Retention:
    """A log's oldest records go once either limit is passed."""

    age: int = 90 * DAY
    size: int = 10**9  # bytes, for each node


@dataclass(frozen=True)
class Chain:
    name: str
    mode: Mode
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    classes: tuple[TrafficClass, ...] = ()
    sampling: Sampling = Sampling()
    retention: Retention = Retention()
    rotation: int = DAY
    probe: int = 10 * SECOND
    log_rate: int = 2  # frames on each node's link, for each tick
    flows: int = 65536  # that each gateway admits at once
    proofs: tuple[Proof, ...] = ()

    def node(self, name: str) -> Node:
        return next(node for node in self.nodes if node.name == name)

    @property
    def gateways(self) -> tuple[Node, ...]:
        return tuple(node for node in self.nodes if node.nf is None)


def load(state: Path) -> Chain:
    return stored.require(state / FILE, VERSION, Chain, "chain", "`vigil chain up` or `replay`")


def save(state: Path, chain: Chain) -> None:
    stored.save(state / FILE, VERSION, chain)
