"""AuditBox's controller. It has no clock and no socket, so it serves live and in replay alike."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from vigil.control import keys
from vigil.control.auditbox import events, ledger, records
from vigil.control.auditbox.chain import DAY, FILE, SECOND, Chain
from vigil.control.auditbox.keying import Keying
from vigil.control.auditbox.probes import Prober
from vigil.control.auditbox.shared import Session, Shared
from vigil.control.logs import Entry, Logs, Retention
from vigil.validator.errors import InputError

SILENCE = 10 * SECOND  # after which a node is reported
_POLL = 10 * SECOND  # the longest time between two looks at a node's counters


def open_logs(state: Path, chain: Chain) -> Logs:
    retention = Retention(size=chain.retention.size, age=chain.retention.age)
    return Logs(state, [node.name for node in chain.nodes], retention, [FILE], unchanged=True)


class Controller:
    """Tell it what happens, and call `tick`, which alone sends. Acknowledge `logs.position`."""

    def __init__(
        self,
        state: Path,
        chain: Chain,
        saved: ledger.Ledger,
        logs: Logs,
        send: Callable[[str, bytes], object],
        now: int,
    ) -> None:
        self._state, self._logs, self._send, self._saved = state, logs, send, saved
        sessions = {node.name: Session() for node in chain.nodes}
        self._it = Shared(chain, saved, sessions, self.say, now)
        self._joiners = {name: records.Joiner() for name in sessions}
        self._violations: Counter[str] = Counter()
        self._restarts: Counter[str] = Counter()
        self._missing = 0
        self._key_of = lru_cache(8)(
            lambda epoch: keys.ensure(keys.epoch_path(state, epoch), records.KEY_SIZE)
        )
        self.keying, self.prober = Keying(self._it, self._key_of), Prober(self._it)
        self.disk_error = ""

    def say(self, event: events.Event) -> None:
        events.write(self._logs, self._it.now, event)
        if isinstance(event, events.NodeRestarted):
            self._restarts[event.node] += 1
            self.prober.hurry()  # until it has compared them, it is blind on that node's edges
        elif isinstance(event, events.Missing):
            self._missing += event.sent - event.accepted

    def connected(self, name: str, boot: bytes) -> None:
        """A new session. What was sent in the last may or may not have been applied."""
        self._hear(name)
        patience = self._it.patience
        self._it.sessions[name] = Session(connected=True, heard=patience, polled=patience - _POLL)
        self.keying.welcome(name, boot.hex())

    def _hear(self, name: str) -> None:
        session = self._it.sessions[name]
        if session.silent:
            self.say(events.NodeBack(name))
        session.heard, session.silent = self._it.patience, False

    def applied(self, name: str) -> None:
        self._it.sessions[name].unapplied -= 1

    def record(self, name: str, part: Entry) -> None:
        for entry in self._joiners[name].add(part):
            if not self._logs.append(name, entry) or entry.channel != records.CHANNEL:
                continue
            match record := records.parse(entry.data):
                case records.Status():
                    session = self._it.sessions[name]
                    session.polled = self._it.patience
                    self.keying.watch(session, record)
                    self.prober.take(name, record)
                case records.Event():
                    self._violations[name] += record.violation
                case records.Overflow():
                    self._violations[name] += record.violations

    def tick(self, now: int, elapsed: int, heard: Iterable[str]) -> None:
        """Since the last tick, it has listened for so long, and has heard from those nodes."""
        it = self._it
        it.now, it.patience = now, it.patience + elapsed
        for name in heard:
            self._hear(name)
        for name, session in it.sessions.items():
            if not session.silent and it.patience > session.heard + SILENCE:
                session.silent = True
                self.say(events.NodeSilent(name))
        try:
            self.keying.plan()
            self._commit()
            self.prober.advance()
            for name, session in it.sessions.items():
                if session.idle:
                    self._instruct(name, session)
            self._commit()
        except (InputError, OSError) as error:
            self._cannot_write(error)
            return  # a node is told only what is on the disk
        for name, session in it.sessions.items():
            for message in session.outbox:
                self._send(name, message)
            session.outbox.clear()

    def _instruct(self, name: str, session: Session) -> None:
        self.keying.instruct(name, session)
        if session.colour != self.prober.colour:
            session.colour = self.prober.colour
            session.post(records.set_colour(session.colour))
        if self._it.patience >= session.polled + _POLL:
            session.polled = self._it.patience
            session.post(records.probe(0, 0))

    def _commit(self) -> None:
        present = self._it.ledger
        if present is self._saved:
            return
        self._logs.sync()  # first, or a crash could lose an alert that the ledger takes as raised
        ledger.save(self._state, present)
        before, self._saved = self._saved, present
        if present.newest != before.newest:
            with suppress(OSError):
                self._remove_old_keys()

    def _remove_old_keys(self) -> None:
        """A key is out of use once four later ones exist, and of no use once its logs are gone."""
        oldest, epochs = self._logs.oldest(), keys.epochs(self._state)
        held = {epoch for life in self._saved.lives.values() for epoch in life.given}
        for epoch, later in zip(epochs, epochs[4:], strict=False):
            made = keys.epoch_path(self._state, later).stat().st_mtime_ns
            if oldest is None or made + DAY > oldest or epoch in {*held, *self._saved.accepted}:
                return
            keys.epoch_path(self._state, epoch).unlink()

    def _cannot_write(self, error: InputError | OSError) -> None:
        text = (
            error.message if isinstance(error, InputError) else f"{self._state}: {error.strerror}"
        )
        if not self.disk_error:
            self.say(events.DiskFull(text))
        self.disk_error = text

    def sync(self) -> None:
        """Makes the records durable, or sets `disk_error`."""
        try:
            self._logs.sync()
            self._commit()
            for epoch in self._saved.accepted[-1:]:
                self._key_of(epoch)
            self.disk_error = ""
        except (InputError, OSError) as error:
            self._cannot_write(error)

    def status(self) -> dict[str, Any]:
        """Its counts are since this controller started."""
        it = self._it

        def condition(session: Session) -> str:
            if session.silent:
                return "silent"
            return "running" if session.using and session.connected else "starting"

        return {
            "ready": self.keying.settled,
            "epoch": self._saved.sending,
            "newest_epoch": self._saved.newest,
            "keys": list(self._saved.accepted),
            "next_rotation": self._saved.rotated + it.chain.rotation,
            "probes": self.prober.rounds,
            "missing": self._missing,
            "disk_error": self.disk_error,
            "spent": self.keying.spent,
            "nodes": {
                name: {
                    "condition": condition(session),
                    "restarts": self._restarts[name],
                    "violations": self._violations[name],
                }
                for name, session in it.sessions.items()
            },
        }
