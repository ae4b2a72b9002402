"""Decides which routes the switches should have: it issues, renews, moves and withdraws them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from vigil.control.sdnsec.book import MOST_ROUTES, Book, Failure, Issue, Slot
from vigil.control.sdnsec.paths import Link, Map, links_of, switches_of
from vigil.control.sdnsec.policy import Grant, Policy
from vigil.control.sdnsec.routes import FailoverPath, Flow, FlowPath, Fork, Hop, Tree
from vigil.control.sdnsec.shared import Shared
from vigil.control.sdnsec.topology.model import Host, Treatment
from vigil.toolchain.values import SECOND

FAILOVER_LIFETIME = 3600 * SECOND  # no route lives longer
MOST_FLOWS_OF_HOST = 1024
_ROOM_TO_RENEW = MOST_ROUTES // 4  # past so many routes, no new flow is admitted
_MARGIN = 2 * SECOND  # before its expiry a route is withdrawn, so that no packet expires on the way
_MOST_AT_ONCE = 256


@dataclass(frozen=True)
class _Terms:
    """When these change, so must the route."""

    treatment: Treatment
    members: tuple[Host, ...] = ()  # of a group, and within reach


def _reporters(treatment: Treatment, switches: list[int], egresses: list[int]) -> tuple[int, ...]:
    """A packet that leaves by the switch that it entered has no path to validate."""
    chosen = {"everywhere": switches, "egress": [it for it in egresses if it != switches[0]]}
    return tuple(chosen.get(treatment.reports, ()))


def _failover_terms(allowed: list[Treatment]) -> _Terms | None:
    """A dishonest switch can put any flow on a failover path, even one that may not take it."""
    if all(it.no_detour for it in allowed):
        return None
    monitor, quiet = (
        any(it.monitor for it in allowed),
        all(it.reports == "nowhere" for it in allowed),
    )
    return _Terms(Treatment(monitor=monitor, reports="nowhere" if quiet else "egress", static=True))


class Planner:
    def __init__(self, it: Shared, book: Book) -> None:
        self._it, self._book = it, book
        self._map, self._silent = Map(it.topology), set[int]()
        self._asked: dict[Slot, None] = {}
        self._queue: dict[Slot, None] = {}
        self._held = Counter(key.src for _, key in book.newest if isinstance(key, Flow))
        self.counts = Counter(denied=0, unroutable=0, crowded_out=0)  # of hosts' questions
        self.reload()

    @property
    def busy(self) -> bool:
        return bool(self._asked or self._queue)

    def reload(self) -> None:
        topology = self._it.topology
        self._policy = Policy(topology)
        self._static = dict.fromkeys(self._policy.static_flows())
        self._failover = _failover_terms([it for rule in topology.rules if (it := rule.treatment)])
        self.review_all()

    def _failures(self) -> Iterator[Slot]:
        switches = self._it.topology.switches
        for switch in switches:
            for egress in (it for it in switches if it.is_edge and it is not switch):
                yield from ((switch.id, Failure(egress.id, port)) for port in range(switch.uplinks))

    def review_all(self) -> None:
        """Stale flows come first. The rest keep their turn, however often a link comes and goes."""
        held = self._book.newest
        urgent = (slot for slot, it in held.items() if it.stale and isinstance(slot[1], Flow))
        self._queue = dict.fromkeys(
            [*urgent, *self._queue, *self._static, *held, *self._failures()]
        )

    def take_links(self, dead: frozenset[Link], silent: set[int]) -> None:
        """A flow that has moved off a dead link comes back only when it is renewed."""
        self._map, self._silent = Map(self._it.topology, dead), silent
        self._book.spoil(lambda route: not dead.isdisjoint(links_of(route)))
        self._book.spoil(lambda route: not silent.isdisjoint(switches_of(route)))
        self.review_all()

    def has_failed(self, route: FailoverPath) -> bool:
        return self._map.link_at(route.hops[0].switch, route.dead_port) in self._map.dead

    def _has_room(self, flow: Flow) -> bool:
        held = self._held[flow.src]
        return held < MOST_FLOWS_OF_HOST and len(self._book.issues) < _ROOM_TO_RENEW

    def ask(self, switch: int, flow: Flow) -> None:
        if not self._policy.grant(switch, flow):
            self.counts["denied"] += 1
            return
        self._asked[switch, flow] = None
        if (back := self._policy.reverse(flow)) and self._policy.grant(*back):
            self._asked[back] = None

    def is_old(self, issue: Issue) -> bool:
        """Whether half its life has passed."""
        failover = isinstance(issue.route, FailoverPath)
        lifetime = FAILOVER_LIFETIME if failover else self._it.topology.lifetime
        return self._it.now >= issue.route.expiry * SECOND - lifetime // 2

    def _is_due(self, slot: Slot, issue: Issue) -> bool:
        wanted = issue.used or slot in self._static or isinstance(slot[1], Failure)
        return wanted and self.is_old(issue)

    def _is_ending(self, issue: Issue) -> bool:
        return self._it.now >= issue.route.expiry * SECOND - _MARGIN

    def look_over(self) -> None:
        for slot, issue in self._book.newest.items():
            if self._is_due(slot, issue) or self._is_ending(issue):
                self._queue[slot] = None
        self._queue |= {slot: None for slot in self._static if slot not in self._book.newest}

    def advance(self) -> None:
        for _ in range(_MOST_AT_ONCE):
            if not (slots := self._asked or self._queue):
                return
            del slots[slot := next(iter(slots))]
            before = slot in self._book.newest
            self._review(slot, asked=slots is self._asked)
            if isinstance(slot[1], Flow):
                self._held[slot[1].src] += (slot in self._book.newest) - before

    def _review(self, slot: Slot, asked: bool) -> None:
        (switch, key), held = slot, self._book.newest.get(slot)
        grant = self._policy.grant(switch, key) if isinstance(key, Flow) else None
        terms = self._failover if isinstance(key, Failure) else grant and self._terms(grant)
        if held:
            changed, ending = not terms or held.terms != terms, self._is_ending(held)
            wanted = changed or held.stale or self._is_due(slot, held) or (asked and ending)
        else:
            changed, ending = False, False
            wanted = asked or bool(terms and terms.treatment.static)
            if asked and isinstance(key, Flow) and not self._has_room(key):
                self.counts["crowded_out"] += 1
                return
        if terms and wanted and (issue := self._plan(slot, grant, terms)):
            self._book.add(issue)
        elif changed or ending:  # with no better path, a stale one stays: it has its failover paths
            self._book.withdraw(slot)
        elif asked and wanted:
            self.counts["unroutable"] += 1

    def _terms(self, grant: Grant) -> _Terms:
        if isinstance(grant.target, Host):
            return _Terms(grant.treatment)
        members = self._it.topology.hosts_among(grant.target.members)
        reach = self._map.reach(grant.source.switch)
        return _Terms(grant.treatment, tuple(host for host in members if host.switch in reach))

    def _plan(self, slot: Slot, grant: Grant | None, terms: _Terms) -> Issue | None:
        (switch, key), treatment = slot, terms.treatment
        if switch in self._silent or len(self._book.issues) >= MOST_ROUTES:
            return None
        if isinstance(key, Failure):
            hops = self._map.failover(switch, key.dead_port, key.egress)
            return self._path(key, hops, terms) if hops else None
        if not grant:
            return None
        if isinstance(grant.target, Host):
            hops = self._map.path(grant.source, grant.target, treatment.via)
            return self._path(key, hops, terms) if hops else None
        return self._tree(key, self._map.tree(grant.source, terms.members), terms)

    def _expiry(self, lifetime: int) -> int:
        return (self._it.now + lifetime) // SECOND

    def _path(self, key: Flow | Failure, hops: tuple[Hop, ...], terms: _Terms) -> Issue:
        route: FlowPath | FailoverPath
        number, treatment = self._book.fresh_id(), terms.treatment
        if isinstance(key, Failure):
            route = FailoverPath(number, self._expiry(FAILOVER_LIFETIME), hops, key.dead_port)
        else:
            expiry = self._expiry(self._it.topology.lifetime)
            route = FlowPath(number, expiry, hops, key, treatment.no_detour)
        switches = [hop.switch for hop in hops]
        reporters = _reporters(treatment, switches, switches[-1:])
        return Issue(route, reporters, terms, treatment.monitor)

    def _tree(self, flow: Flow, forks: tuple[Fork, ...], terms: _Terms) -> Issue:
        route = Tree(self._book.fresh_id(), self._expiry(self._it.topology.lifetime), forks, flow)
        egresses = list(dict.fromkeys(host.switch for host in terms.members))
        reporters = _reporters(terms.treatment, [fork.switch for fork in forks], egresses)
        return Issue(route, reporters, terms, terms.treatment.monitor)
