"""Monitoring (4.4): polls the counts of routes, to log them and to see which are in use."""

from dataclasses import dataclass, field

from vigil.control.sdnsec import events, messages
from vigil.control.sdnsec.book import Book, Issue, slot_of
from vigil.control.sdnsec.links import Links
from vigil.control.sdnsec.planner import Planner
from vigil.control.sdnsec.records import Counts
from vigil.control.sdnsec.routes import FailoverPath
from vigil.control.sdnsec.shared import Shared
from vigil.toolchain.values import SECOND

_CROSSING = SECOND // 5  # the least pause between two polls, in which a packet crosses any route
_Poll = tuple[events.Count, ...]


@dataclass
class _Tally:
    since: int  # when its poll began or the last one ended, by the clock for time-outs
    awaited: set[int] = field(default_factory=set)
    answers: list[events.Count] = field(default_factory=list)
    last: _Poll | None = None
    logged: tuple[_Poll, _Poll] | None = None
    owed: int = 0  # polls that a survey waits for
    quiet: int = 0  # polls in a row that showed no change, since the route was last in service


class Counting:
    def __init__(self, it: Shared, book: Book, planner: Planner, links: Links) -> None:
        self._it, self._book, self._planner, self._links = it, book, planner, links
        self._tallies: dict[int, _Tally] = {}

    @property
    def surveying(self) -> bool:
        return any(tally.owed for tally in self._tallies.values())

    def survey(self) -> None:
        """Has each monitored route that may be in use polled twice, as soon as can be."""
        for number, issue in self._book.issues.items():
            if issue.monitored and self._is_followed(issue):
                tally = self._tallies.setdefault(number, _Tally(self._it.patience - _CROSSING))
                tally.owed = 2 + bool(tally.awaited)

    def _is_followed(self, issue: Issue) -> bool:
        route, newest = issue.route, self._book.newest.get(slot_of(issue.route)) is issue
        if not issue.monitored or not issue.countable:
            idle = not issue.used and not isinstance(route, FailoverPath)
            return newest and idle and self._planner.is_old(issue)
        if isinstance(route, FailoverPath):
            serving, unpolled = newest and self._planner.has_failed(route), False
        else:
            serving, unpolled = newest, True
        if not (tally := self._tallies.get(route.id)):
            return serving or unpolled
        if serving:
            tally.quiet = 0
        return tally.quiet < 2

    def look_over(self) -> None:
        issues, silent = self._book.issues, self._links.silent
        self._tallies = {number: it for number, it in self._tallies.items() if number in issues}
        for number, issue in issues.items():
            tally = self._tallies.get(number)
            if (tally and (tally.owed or tally.awaited)) or self._is_followed(issue):
                fresh = _Tally(self._it.patience - self._it.topology.poll)
                self._advance(issue, self._tallies.setdefault(number, fresh), silent)

    def _advance(self, issue: Issue, tally: _Tally, silent: set[int]) -> None:
        it, compared = self._it, issue.monitored and issue.countable
        switches = issue.watchers if compared else issue.watchers[:1]
        tally.owed *= compared
        if not silent.isdisjoint(switches):
            tally.owed, tally.awaited = 0, set()
        elif tally.awaited:
            # A switch answers in order, so one that has answered a later question skipped this.
            if all(self._links.has_answered(switch, tally.since) for switch in tally.awaited):
                self._end_poll(issue, tally)
        elif it.patience >= tally.since + (_CROSSING if tally.owed else it.topology.poll):
            tally.since, tally.awaited, tally.answers = it.patience, set(switches), []
            for switch in switches:
                it.post(switch, messages.ask_counts(issue.route.id))

    def take(self, switch: int, counts: Counts) -> None:
        tally, issue = self._tallies.get(counts.id), self._book.issues.get(counts.id)
        if not tally or not issue or switch not in tally.awaited:
            return
        tally.awaited.remove(switch)
        tally.answers.append((switch, counts.counted, counts.passed, counts.diverted))
        issue.used |= switch == issue.watchers[0] and counts.passed > 0
        if not tally.awaited:
            self._end_poll(issue, tally)

    def _end_poll(self, issue: Issue, tally: _Tally) -> None:
        tally.since, tally.owed, tally.awaited = self._it.patience, max(tally.owed - 1, 0), set()
        if not issue.monitored or not issue.countable:
            return
        before, poll = tally.last, tuple(sorted(tally.answers))
        tally.last, tally.quiet = poll, tally.quiet + 1 if poll == before else 0
        unused = not tally.logged and all(answer[1:] == (True, 0, 0) for answer in poll)
        if before is not None and (before, poll) != tally.logged and not unused:
            tally.logged = before, poll
            self._it.say(events.Counted(issue.route.id, before, poll))
