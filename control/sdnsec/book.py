"""The routes that have not expired, and how each gets into its switches.

A route is never changed, and never sent twice: its sequence numbers would start again. Its first
switch hears of it last, so no packet takes it before the others count it and have its tree (4.3).
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vigil.control.sdnsec import events, messages
from vigil.control.sdnsec.paths import switches_of
from vigil.control.sdnsec.routes import FailoverPath, Flow, FlowPath, Route, Tree
from vigil.control.sdnsec.shared import Receipt, Shared
from vigil.toolchain.values import SECOND

MOST_ROUTES = 1 << 17  # and so the size of each switch's tables of counts and trees
_IDS = 1 << 24
_LINGER = 2 * SECOND  # after its expiry, for a switch whose clock is behind


class Failure(NamedTuple):
    egress: int
    dead_port: int


Slot = tuple[int, Flow | Failure]  # a switch, and the key in its table of flows or failover paths


def slot_of(route: Route) -> Slot:
    if isinstance(route, FailoverPath):
        return route.hops[0].switch, Failure(route.hops[-1].switch, route.dead_port)
    return switches_of(route)[0], route.flow


@dataclass(eq=False)
class Issue:
    """A route, and what is known of it."""

    route: Route
    reporters: tuple[int, ...]
    terms: object = None  # what the route in its slot was planned from, if that is known
    monitored: bool = False
    stale: bool = False  # it has met a dead link, or a switch that lost it
    used: bool = False
    countable: bool = True  # each of its switches has counted from its first packet

    @property
    def watchers(self) -> tuple[int, ...]:
        """The first switch of a failover path counts its packets under their last ID."""
        if isinstance(self.route, FailoverPath):
            return switches_of(self.route)[1:]
        if self.monitored:
            return switches_of(self.route)
        return tuple(dict.fromkeys([switches_of(self.route)[0], *self.reporters]))


def _event(issue: Issue) -> events.Issued:
    match issue.route:
        case FlowPath():
            return events.PathIssued(issue.route, issue.reporters)
        case FailoverPath():
            return events.FailoverIssued(issue.route, issue.reporters)
        case Tree():
            return events.TreeIssued(issue.route, issue.reporters)


class Book:
    def __init__(self, it: Shared, last_id: int, inherited: Iterable[events.Issued]) -> None:
        self._it, self._last_id = it, last_id
        self.issues = {
            old.route.id: Issue(old.route, old.reporters, stale=True, countable=False)
            for old in inherited
        }
        self.newest = {slot_of(issue.route): issue for issue in self.issues.values()}
        self._waiting: dict[Slot, list[Receipt]] = {}  # for the newest to be prepared
        self._starting: list[tuple[int, Receipt]] = []  # the last words to first switches

    @property
    def settled(self) -> bool:
        """Whether each first switch uses the newest routes."""
        return not self._waiting and not self._starting

    def fresh_id(self) -> int:
        self._last_id = self._last_id % (_IDS - 1) + 1
        while self._last_id in self.issues:
            self._last_id = self._last_id % (_IDS - 1) + 1
        return self._last_id

    def _preparations(self, issue: Issue) -> Iterator[tuple[int, bytes]]:
        route = issue.route
        for switch in issue.watchers:
            yield switch, messages.watch(route.id, reports=switch in issue.reporters)
        if isinstance(route, Tree):
            yield from ((fork.switch, messages.add_tree(route, fork)) for fork in route.forks)

    def add(self, issue: Issue) -> None:
        slot = slot_of(issue.route)
        self.issues[issue.route.id] = self.newest[slot] = issue
        self._it.say(_event(issue))
        self._waiting[slot] = [self._it.post(*it) for it in self._preparations(issue)]

    def start_prepared(self, silent: set[int], store: Callable[[], bool]) -> None:
        """`store` says whether the log is on the disk, as it must be before a route is used."""
        self._starting = [
            (switch, it)
            for switch, it in self._starting
            if not it.applied and switch not in silent and it.session is self._it.sessions[switch]
        ]
        ready = [slot for slot, owed in self._waiting.items() if all(it.applied for it in owed)]
        for slot in ready if ready and store() else ():
            del self._waiting[slot]
            match route := self.newest[slot].route:
                case FlowPath():
                    message = messages.set_flow(route, self._it.keys)
                case FailoverPath():
                    message = messages.set_detour(route, self._it.keys)
                case Tree():
                    message = messages.use_tree(route)
            self._starting.append((slot[0], self._it.post(slot[0], message)))

    def spoil(self, is_spoilt: Callable[[Route], bool]) -> None:
        """Marks routes to be replaced. One that is not yet in use never will be."""
        for slot, issue in self.newest.items():
            if is_spoilt(issue.route):
                issue.stale = True
                if self._waiting.pop(slot, None):
                    issue.terms = None

    def withdraw(self, slot: Slot) -> None:
        del self.newest[slot]
        self._waiting.pop(slot, None)
        switch, key = slot
        gone = messages.forget_flow(key) if isinstance(key, Flow) else messages.forget_detour(*key)
        self._starting.append((switch, self._it.post(switch, gone)))

    def welcome(self, switch: int) -> None:
        """A switch that may have lost its tables gets what packets on their way to it need."""
        self.spoil(lambda route: switch in switches_of(route))
        for issue in self.issues.values():
            if switch in switches_of(issue.route):
                issue.countable = False
                for it in self._preparations(issue):
                    if it[0] == switch:
                        self._it.post(*it)

    def end_expired(self) -> None:
        """Until then even a replaced route is watched, for its entries are still good."""
        limit = (self._it.now - _LINGER) // SECOND
        for issue in [it for it in self.issues.values() if it.route.expiry <= limit]:
            route = self.issues.pop(issue.route.id).route
            for switch in issue.watchers if issue.terms else switches_of(route):
                self._it.post(switch, messages.unwatch(route.id))
            for fork in route.forks if isinstance(route, Tree) else ():
                self._it.post(fork.switch, messages.forget_tree(route.id))
