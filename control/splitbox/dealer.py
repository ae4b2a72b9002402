"""Keeps a live box's nodes supplied, and renews their blinds with no packet lost. It does no I/O.

The entry turns to a new generation only when every node has it. The one before stays in the nodes
until the next is dealt, so the packets that are on their way under it are still merged.
"""

from collections.abc import Callable
from typing import Any

from vigil.control.splitbox import messages
from vigil.control.splitbox.dealing import Deal, deal
from vigil.control.splitbox.model import ENTRY, Box
from vigil.toolchain.values import SECOND

_DRAINING = SECOND  # that packets have to arrive in, before their generation can be replaced


class Dealer:
    """`keep` stores a deal for the next controller, or raises OSError."""

    def __init__(
        self, current: Deal, send: Callable[[str, bytes], None], keep: Callable[[Deal], None]
    ) -> None:
        self._current, self._send, self._keep = current, send, keep
        self._coming: Deal | None = None
        self._told: Deal | None = None  # the one that the entry was last told to use
        self._since: int | None = None  # when it was known to use the current one
        self._wanted: Box | None = None
        self._unapplied: dict[str, int] = {}  # messages, for each party that has connected
        self._disk_error = ""

    def _tell(self, party: str, message: bytes) -> None:
        self._unapplied[party] += 1
        self._send(party, message)

    def _supply(self, party: str, it: Deal) -> None:
        for message in messages.loading(it.bundles[it.box.parties.index(party)]):
            self._tell(party, message)

    def connected(self, party: str) -> None:
        self._unapplied[party] = 0
        for it in filter(None, (self._current, self._coming)):
            self._supply(party, it)
        if party == ENTRY:
            self._told = self._since = None

    def applied(self, party: str) -> None:
        self._unapplied[party] -= 1

    def renew(self, box: Box | None = None) -> int:
        """As soon as may be, with this box's rules. It gives the generation that will have them."""
        latest = self._coming or self._current
        self._wanted = box or self._wanted or latest.box
        return latest.generation + 1

    def _settled(self) -> bool:
        return all(self._unapplied.get(party) == 0 for party in self._current.box.parties)

    def _due(self, age: int) -> Box | None:
        box = self._current.box
        return self._wanted or (box if box.renewal and age >= box.renewal else None)

    def turn(self, now: int) -> None:
        if not self._settled():
            return
        if self._told is not (latest := self._coming or self._current):
            self._told, self._since = latest, None
            self._tell(ENTRY, messages.using(latest.bundles[0]))
        elif self._coming:
            try:
                self._keep(self._coming)
                self._current, self._coming, self._disk_error = self._coming, None, ""
            except OSError as error:
                self._disk_error = f"cannot store the new blinds: {error.strerror}"
        elif self._since is None:
            self._since = now
        elif now - self._since >= _DRAINING and (box := self._due(now - self._since)):
            self._coming, self._wanted = deal(box, self._current.generation + 1), None
            for party in box.parties:
                self._supply(party, self._coming)

    def status(self) -> dict[str, Any]:
        box = self._current.box
        return {
            "ready": self._settled() and self._since is not None,
            "renewing": bool(self._coming),
            "generation": self._current.generation,
            "matches": len(box.tree),
            "blinds": box.blinds,
            "disk_error": self._disk_error,
            "unapplied": dict(self._unapplied),
        }
