"""Keeps one busy route's reports from filling a switch's link, where its questions travel too."""

from collections import Counter

from vigil.control.sdnsec import events, messages
from vigil.control.sdnsec.book import Book
from vigil.control.sdnsec.headers import legs_in
from vigil.control.sdnsec.shared import Shared
from vigil.toolchain.values import LINK_FRAME_RATE, SECOND

_REPORT_SIZE = 160  # on the link


class Throttle:
    """For one switch. A route that takes half its link in a second is not reported for a while."""

    def __init__(self, it: Shared, book: Book, switch: int) -> None:
        self._it, self._book, self._switch = it, book, switch
        self._most = it.topology.log_rate * LINK_FRAME_RATE // _REPORT_SIZE // 2
        self._reports: Counter[int] = Counter()
        self._muted: set[int] = set()
        self._since = it.patience

    def take(self, quote: bytes) -> None:
        legs = legs_in(quote)
        issue = self._book.issues.get(legs[-1].id) if legs else None
        if not issue or self._switch not in issue.reporters:
            return
        self._reports[number := issue.route.id] += 1
        if self._reports[number] == self._most:
            self._muted.add(number)
            self._since = self._it.patience
            self._it.post(self._switch, messages.watch(number, reports=False))
            self._it.say(events.Sampled(number, self._switch))

    def caught_up(self, asked: int) -> None:
        """The switch has answered what it was asked at that time, so no older report waits."""
        if asked > self._since + (0 if self._muted else SECOND):
            for number in self._muted & self._book.issues.keys():
                self._it.post(self._switch, messages.watch(number, reports=True))
            self._reports.clear()
            self._muted.clear()
            self._since = self._it.patience
