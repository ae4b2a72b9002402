"""Compares the switches' counts along a route, to find drops and lies (3.2.2 and 7)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from vigil.control.sdnsec.records import Counts
from vigil.control.sdnsec.routes import FailoverPath, Route, Tree

Poll = Mapping[int, Counts]  # each switch's answer about one route, by the switch's ID
Kind = Literal["dropped", "added", "dishonest", "uncounted"]

_TEXTS: Mapping[Kind, str] = {
    "dropped": "at least {} packets were lost on the link, or at one of its ends",
    "added": "at least {} more packets came from the link than went into it",
    "dishonest": "the switch's count is false, by at least {} packets",
    "uncounted": "the switch gave no count",
}


@dataclass(frozen=True)
class CountFinding:
    kind: Kind
    route: int
    switches: tuple[int, ...]  # a link's ends, upstream first, or else the one switch
    packets: int  # the fewest that explain the counts

    @property
    def problem(self) -> str:
        return _TEXTS[self.kind].format(self.packets)

    @property
    def text(self) -> str:
        """One line, which names no switch."""
        return f"route {self.route}: {self.problem}"


def compare_counts(
    route: Route, first: Poll, second: Poll, since: tuple[Poll, Poll] | None = None
) -> list[CountFinding]:
    """Poll every switch twice. Within a poll the order is free.

    Start the second once the first is wholly answered, and a packet has since had time to cross
    the route. Whatever one switch had sent by the first, the next has then counted by the second,
    so packets in flight cause no finding. A loss shows once it exceeds what was sent between the
    two. For a route that is at rest, one poll can serve as both.

    Every switch must have watched the route from before its first packet. If not, or to leave out
    old losses, give an earlier pair of polls as `since`. A switch that restarts needs that too.

    A failover path's first switch does not count it, and need not be polled.
    """
    polls, above = [*(since or ()), first, second], _upstream(route)
    findings = list(_unusable(route, above, polls))
    usable = set(above) - {finding.switches[0] for finding in findings}
    links = [(a, b) for b, a in above.items() if a is not None and a in usable and b in usable]

    def lost(*switches: int) -> int:
        least, most = _shortfall(switches, first, second)
        least_before, most_before = _shortfall(switches, *since) if since else (0, 0)
        return max(least - most_before, 0) + min(most - least_before, 0)

    losses = {link: lost(*link) for link in links}
    for a, b in links:
        onward = [link for link in links if link[0] == b]
        # 3.2.2: the switches on either side agree with each other, and neither with this one.
        if onward and all(
            losses[a, b] * losses[link] < 0 and not lost(a, *link) for link in onward
        ):
            findings.append(CountFinding("dishonest", route.id, (b,), abs(losses[a, b])))
            losses.update(dict.fromkeys([(a, b), *onward], 0))
        elif loss := losses[a, b]:
            kind: Kind = "dropped" if loss > 0 else "added"
            findings.append(CountFinding(kind, route.id, (a, b), abs(loss)))
    return findings


def _upstream(route: Route) -> dict[int, int | None]:
    """Each switch that counts the route, in order, with the one before it."""
    if isinstance(route, Tree):
        return {fork.switch: fork.above for fork in route.forks}
    switches = [hop.switch for hop in route.hops[isinstance(route, FailoverPath) :]]
    return dict(zip(switches, [None, *switches], strict=False))


def _unusable(
    route: Route, above: Mapping[int, int | None], polls: Sequence[Poll]
) -> Iterator[CountFinding]:
    """The switches that gave no counts, or ones that no traffic could cause."""
    for switch in above:
        answers = [poll[switch] for poll in polls if switch in poll]
        if len(answers) < len(polls) or not all(a.counted and a.id == route.id for a in answers):
            yield CountFinding("uncounted", route.id, (switch,), 0)
            continue
        series = [(0, 0), *((a.passed - a.diverted, a.diverted) for a in answers)]
        falls = [x - y for old, new in pairwise(series) for x, y in zip(old, new, strict=True)]
        can_divert = not isinstance(route, Tree) and switch != route.hops[-1].switch
        if (error := max(*falls, 0 if can_divert else answers[-1].diverted)) > 0:
            yield CountFinding("dishonest", route.id, (switch,), error)


def _shortfall(switches: Sequence[int], first: Poll, second: Poll) -> tuple[int, int]:
    """The least and the most that can have left the first switch, and not reached the last."""
    start, *between, end = switches

    def bound(near: Poll, far: Poll) -> int:
        diverted = near[start].diverted + sum(far[switch].diverted for switch in between)
        return near[start].passed - diverted - far[end].passed

    return bound(first, second), bound(second, first)
