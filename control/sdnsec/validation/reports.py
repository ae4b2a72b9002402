"""Checks the switches' reports against the routes that were issued. validator.c does the work."""

import ctypes
import struct
import weakref
from collections.abc import Iterable, Mapping, Sequence

from vigil.control.sdnsec.headers import legs_in
from vigil.control.sdnsec.messages import MOST_ENTRIES
from vigil.control.sdnsec.routes import FailoverPath, FlowPath, Keys, Route, Tree
from vigil.control.sdnsec.validation import native
from vigil.control.sdnsec.validation.findings import Fault, Finding

# These are validator.h's.
_ROUTE, _STOP = struct.Struct("=IHHB?Bx12s"), struct.Struct("=HHH")
_FINDING = struct.Struct("=IBBH16H")
_FLOW_PATH, _FAILOVER_PATH, _TREE = range(3)
_DEEPEST = 1024

_IDS, _SWITCHES, _KEY_SIZE = 1 << 24, 1 << 16, 16
_AT_ONCE = 1024  # reports in one call, which bounds the room for findings


class Validator:
    """For one thread at a time. Its memory grows with the routes, and never with the reports."""

    def __init__(self, keys: Mapping[int, Keys], routes: Iterable[Route] = ()) -> None:
        self._library = native.load()
        self._state = self._library.validator_new()
        if not self._state:
            raise MemoryError
        weakref.finalize(self, self._library.validator_free, self._state)
        self._found = ctypes.create_string_buffer(_AT_ONCE * _FINDING.size)
        self._reader = native.list_reader()
        self._keyed: set[int] = set()
        for switch, its_keys in keys.items():
            self.set_keys(switch, its_keys)
        for route in routes:
            self.add(route)

    def set_keys(self, switch: int, keys: Keys) -> None:
        """Marks made with its earlier keys are wrong from now on."""
        if not 0 <= switch < _SWITCHES or len(keys.pvf) != _KEY_SIZE:
            raise ValueError(f"a switch has an ID of 16 bits, and keys of {_KEY_SIZE} bytes")
        self._library.validator_set_key(self._state, switch, keys.pvf)
        self._keyed.add(switch)

    def add(self, route: Route) -> None:
        """Replaces any route with its ID, and forgets which sequence numbers that one had.

        A switch numbers a route's packets afresh each time it is sent the route. So send it under
        a new ID, or add it again once the reports of its earlier packets are all in.
        """
        places = route.forks if isinstance(route, Tree) else route.hops
        if strangers := {place.switch for place in places} - self._keyed:
            raise ValueError(f"route {route.id} has switch {min(strangers):#x}, which has no keys")
        if not self._library.validator_add(self._state, describe(route)):
            raise MemoryError

    def validate(self, switch: int, quotes: Sequence[bytes]) -> list[Finding]:
        """At most one finding for each quote of the switch's `Seen` events. Any bytes are safe.

        A switch reports by a packet's newest leg, so have it report the failover paths too.
        """
        if switch not in self._keyed:
            raise ValueError(f"switch {switch:#x} has no keys")
        listed, findings = quotes if isinstance(quotes, list) else list(quotes), []
        for start in range(0, len(listed), _AT_ONCE):
            end = min(start + _AT_ONCE, len(listed))
            count = self._library.validator_check(
                self._state, switch, self._reader, listed, start, end, self._found
            )
            found = _FINDING.iter_unpack(memoryview(self._found)[: count * _FINDING.size])
            for at, fault, leg, skips, *skipped in found:
                quote = listed[start + at]
                findings.append(_finding(Fault(fault), switch, quote, leg, skipped[:skips]))
        return findings


def _finding(fault: Fault, reporter: int, quote: bytes, leg: int, skipped: list[int]) -> Finding:
    legs = legs_in(quote)
    if not legs:
        return Finding(fault, reporter, None, None, None, (), quote)
    first, wrong = legs[0], legs[leg]
    return Finding(fault, reporter, first.id, wrong.id, wrong.seq, tuple(skipped), quote)


def describe(route: Route) -> bytes:
    """As validator_add takes it."""
    if not 0 <= route.id < _IDS:
        raise ValueError(f"a route's ID has 24 bits, so it cannot be {route.id}")
    if isinstance(route, Tree):
        stops, egress = _tree_stops(route), route.forks[0].switch
    elif 1 + isinstance(route, FailoverPath) <= len(route.hops) <= MOST_ENTRIES + 1:
        stops = [(hop.switch, max(at - 1, 0), hop.port) for at, hop in enumerate(route.hops)]
        egress = route.hops[-1].switch
    else:
        raise ValueError(f"path {route.id} cannot have {len(route.hops)} switches")
    match route:
        case FlowPath(flow=flow):
            rest = _FLOW_PATH, route.no_detour, 0, flow.dst + flow.src
        case FailoverPath():
            rest = _FAILOVER_PATH, False, route.dead_port, b""
        case Tree(flow=flow):
            rest = _TREE, False, 0, flow.dst + flow.src
    start = _ROUTE.pack(route.id, len(stops), egress, *rest)
    return start + b"".join(_STOP.pack(*stop) for stop in stops)


def _tree_stops(tree: Tree) -> list[tuple[int, int, int]]:
    places: dict[int | None, int] = {}
    depths, stops = [1], []
    for at, fork in enumerate(tree.forks):
        if fork.switch in places or (fork.above not in places if at else fork.above is not None):
            raise ValueError(f"tree {tree.id} has switch {fork.switch:#x} twice, or out of order")
        above = places.get(fork.above, 0)
        depths += [depths[above] + 1] if at else []
        stops.append((fork.switch, above, 0))
        places[fork.switch] = at
    if not stops or max(depths) > _DEEPEST:
        raise ValueError(f"tree {tree.id} must be from 1 to {_DEEPEST} switches deep")
    return stops
