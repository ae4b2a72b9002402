"""Compares the counts in the controller's log, and excuses what a failing link lost."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from vigil.control.sdnsec import events
from vigil.control.sdnsec.paths import Link, link_of
from vigil.control.sdnsec.records import Counts
from vigil.control.sdnsec.routes import Route
from vigil.control.sdnsec.topology.model import Topology
from vigil.control.sdnsec.validation import CountFinding, Poll, compare_counts
from vigil.toolchain.values import SECOND

_NOTICE = 2 * SECOND  # in which the controller hears of a link that its ends take for dead
_Key = tuple[str, tuple[int, ...]]


@dataclass(frozen=True)
class Loss:
    finding: CountFinding
    time: int  # from which the polls have shown it
    excused: bool = False


def _poll(route: int, counts: tuple[events.Count, ...]) -> Poll:
    return {count[0]: Counts(route, *count[1:]) for count in counts}


def _is_on(finding: CountFinding, link: Link) -> bool:
    return finding.kind == "dropped" and link_of(*finding.switches) == link


class Losses:
    """A route is judged by its last two polls.

    Its loss on a link is excused if the link went down in its life, unless the loss showed too
    long before. So a switch cannot hide old drops by cutting the link.
    """

    def __init__(self, topology: Topology) -> None:
        self._notice = topology.link_timeout + _NOTICE
        self._losses: dict[int, dict[_Key, Loss]] = {}
        self._deaths: dict[Link, int] = {}  # how many routes had been issued at its last
        self._issued: dict[int, int] = {}  # how many had been before each
        self._earlier_runs: list[Loss] = []
        self.compared: set[int] = set()

    def take(self, time: int, event: events.Event, routes: Mapping[int, Route]) -> None:
        match event:
            case events.PathIssued() | events.FailoverIssued() | events.TreeIssued():
                self._issued[event.route.id] = len(self._issued)
            case events.Started():
                self._earlier_runs, self._losses = list(self.all()), {}
            case events.LinkDown(link):
                self._deaths[link] = len(self._issued)
                for losses in self._losses.values():
                    for key, loss in losses.items():
                        if _is_on(loss.finding, link) and time <= loss.time + self._notice:
                            losses[key] = replace(loss, excused=True)
            case events.Counted(number) if number in routes:
                polls = _poll(number, event.first), _poll(number, event.second)
                self._compare(time, number, compare_counts(routes[number], *polls))

    def _compare(self, time: int, number: int, findings: list[CountFinding]) -> None:
        self.compared.add(number)
        before, self._losses[number] = self._losses.get(number, {}), {}
        for it in findings:
            died = (link for link, at in self._deaths.items() if at > self._issued[number])
            fresh = Loss(it, time, any(_is_on(it, link) for link in died))
            key = it.kind, it.switches
            self._losses[number][key] = replace(before.get(key, fresh), finding=it)

    def all(self) -> Iterator[Loss]:
        yield from self._earlier_runs
        yield from (loss for losses in self._losses.values() for loss in losses.values())
