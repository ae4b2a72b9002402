"""What a topology file says, with all its names resolved."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from vigil.control.classes import TrafficClass
from vigil.control.logs import Retention
from vigil.toolchain.values import DAY, SECOND

ANY, BROADCAST = "any", "broadcast"


@dataclass(frozen=True)
class Switch:
    """Each port has the name of what it leads to. The first `uplinks` lead to switches."""

    name: str
    id: int
    ports: tuple[str, ...]
    uplinks: int

    @property
    def is_edge(self) -> bool:
        return len(self.ports) > self.uplinks


@dataclass(frozen=True)
class Host:
    name: str
    switch: int
    port: int
    mac: bytes
    address: str = ""  # with its prefix length


@dataclass(frozen=True)
class Group:
    name: str
    mac: bytes
    members: tuple[str, ...]


@dataclass(frozen=True)
class Treatment:
    """How an allowed flow is carried and watched."""

    via: tuple[int, ...] = ()
    no_detour: bool = False
    monitor: bool = False
    reports: Literal["egress", "everywhere", "nowhere"] = "egress"
    static: bool = False

    def backwards(self) -> "Treatment":
        return replace(self, via=self.via[::-1])


@dataclass(frozen=True)
class Rule:
    """In one direction. ANY stands for each host, and for no group."""

    sources: tuple[str, ...]
    targets: tuple[str, ...]
    classes: tuple[int, ...]  # positions in the ingress switch's table; with none, all traffic
    treatment: Treatment | None  # None denies


@dataclass(frozen=True)
class Topology:
    name: str
    switches: tuple[Switch, ...]
    hosts: tuple[Host, ...]
    classes: tuple[TrafficClass, ...] = ()
    groups: tuple[Group, ...] = ()
    rules: tuple[Rule, ...] = ()
    lifetime: int = 300 * SECOND  # of a flow's path or tree
    poll: int = SECOND
    link_timeout: int = 3 * SECOND // 10
    log_rate: int = 2  # frames on each switch's link, for each tick
    retention: Retention = Retention(size=10**8, age=90 * DAY)  # noqa: RUF009 (it is frozen)

    @cached_property
    def by_id(self) -> dict[int, Switch]:
        return {switch.id: switch for switch in self.switches}

    @cached_property
    def by_name(self) -> dict[str, Switch]:
        return {switch.name: switch for switch in self.switches}

    @cached_property
    def links(self) -> list[tuple[Switch, Switch]]:
        pairs = ((a, self.by_name[b]) for a in self.switches for b in a.ports[: a.uplinks])
        return [(a, b) for a, b in pairs if a.id < b.id]

    def hosts_among(self, names: tuple[str, ...]) -> list[Host]:
        wanted = set(names)
        return [host for host in self.hosts if ANY in wanted or host.name in wanted]
