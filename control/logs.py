"""The controller's side of all nodes' logs: an entry is acknowledged only once it is durable."""

import fcntl
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from time import time_ns
from typing import Self

from vigil.control import checkpoints, files, keys, segments
from vigil.control.checkpoints import Checkpoints, Mark
from vigil.control.log_writer import LogWriter, Retention
from vigil.control.segments import Entry
from vigil.validator.errors import InputError

__all__ = ["CONTROLLER", "DiskFullError", "Entry", "Logs", "Retention"]

CONTROLLER = "controller"
_LOCK = "logs.lock"
_MOST_NOTES_WAITING = 20_000
_FOREVER = Retention()


class DiskFullError(InputError):
    """A write failed. Nothing is lost, and `sync` may be tried again."""


def _position(mark: Mark) -> tuple[bytes, int] | None:
    return None if mark.boot is None else (bytes.fromhex(mark.boot), mark.records)


class Logs:
    """The one writer of a state folder's logs.

    The checkpoints also cover the files `vouch_for`, as they are now. With `unchanged`, they must
    be as the last writer found them: an edited retention could otherwise erase the logs.
    """

    def __init__(
        self,
        state: Path,
        nodes: Iterable[str],
        retention: Retention = _FOREVER,
        vouch_for: Iterable[str] = (),
        unchanged: bool = False,
    ) -> None:
        names = [*nodes, CONTROLLER]
        for name in names:
            if not segments.NODE_NAME.fullmatch(name) or names.count(name) > 1:
                raise InputError(f"{name!r} cannot be the name of a node's log")
        self._state, self._path = state, state / checkpoints.FILE
        self._boot, self._notes = os.urandom(16), 0
        with ExitStack() as stack:
            try:
                files.make_folder(state)
                lock = os.open(state / _LOCK, os.O_RDWR | os.O_CREAT, 0o600)
                stack.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._open(names, retention, vouch_for, unchanged)
            except BlockingIOError:
                raise InputError(f"another process is writing the logs in {state}") from None
            except OSError as error:
                raise self._write_error(error) from None
            self._lock: ExitStack | None = stack.pop_all()

    def _write_error(self, error: OSError) -> DiskFullError:
        return DiskFullError(f"cannot write the logs in {self._state}: {error.strerror}")

    def _open(
        self, names: list[str], retention: Retention, vouch_for: Iterable[str], unchanged: bool
    ) -> None:
        state, now = self._state, time_ns()
        if self._path.exists():
            self._key = keys.load(keys.checkpoints_path(state))
            found = checkpoints.load(self._path, self._key)
        elif checkpoints.expected(state):
            remedy = "restore it, or keep this state folder as evidence and use another"
            raise InputError(f"{self._path} is missing", remedy=remedy)
        else:
            self._key, found = keys.ensure(keys.checkpoints_path(state)), Checkpoints()
        for draft in state.glob(f".{checkpoints.FILE}.*"):
            draft.unlink()
        marks = {name: Mark() for name in names} | found.logs
        digests = {name: checkpoints.digest_of(state / name) for name in vouch_for}
        for name, digest in found.digests.items() if unchanged else ():
            if digests.get(name) != digest:
                raise InputError(f"{state / name} was changed since the run started")
        self._saved = replace(found, logs=marks, digests=digests)
        if marks != found.logs:  # a log is named there before it has a key or a folder
            checkpoints.save(self._path, self._key, self._saved)
        self._writers: dict[str, LogWriter] = {}
        for name, mark in marks.items():
            key = (keys.load if mark.end else keys.ensure)(keys.log_path(state, name))
            writer = LogWriter(segments.folder_of(state, name), key, mark, retention)
            if not mark.segments:
                files.make_folder(writer.folder)
            writer.resume(found.closed, now)
            self._writers[name] = writer
        self._save(now, closed=False)
        self._taken = {name: self.position(name) for name in marks}
        for writer in self._writers.values():
            writer.remove_retired()

    def _save(self, now: int, closed: bool) -> None:
        marks = {name: writer.mark for name, writer in self._writers.items()}
        before, after = self._saved, Checkpoints(now, closed, marks, self._saved.digests)
        checkpoints.save(self._path, self._key, after)
        self._saved = after
        for name, writer in self._writers.items():
            if writer.mark.floor != before.logs[name].floor:
                writer.remove_retired()

    def append(self, node: str, entry: Entry) -> bool:
        """Keeps it in memory until `sync`. False if the node has sent it before."""
        if len(entry.data) > segments.LONGEST_DATA:
            raise ValueError(f"an entry of {len(entry.data)} bytes is too long")
        taken = self._taken[node]
        if taken and entry.boot == taken[0] and entry.number < taken[1]:
            return False
        self._taken[node] = entry.boot, entry.number + entry.count
        self._writers[node].waiting.append(entry)
        return True

    def note(self, time: int, data: bytes) -> None:
        """Adds to the controller's own log. A node's buffer bounds what waits for a full disk, but
        nothing bounds these: past a limit they are left out, which verification shows as a gap."""
        if len(self._writers[CONTROLLER].waiting) < _MOST_NOTES_WAITING:
            self.append(CONTROLLER, Entry(self._boot, self._notes, 0, time, data))
        self._notes += 1

    def sync(self) -> None:
        self._sync(closing=False)

    def _sync(self, closing: bool) -> None:
        now, failure = time_ns(), None
        for writer in self._writers.values():
            try:
                writer.write(now)
            except OSError as error:
                failure = error  # the others may fit, and retention may make room
            writer.retire(now)
        try:
            if closing or any(w.mark != self._saved.logs[w.node] for w in self._writers.values()):
                self._save(now, closed=closing and not failure)
        except OSError as error:
            failure = error
        if failure:
            raise self._write_error(failure)

    def position(self, node: str) -> tuple[bytes, int] | None:
        """The node's last boot id, and how many of its records may be acknowledged."""
        return _position(self._saved.logs[node])

    def oldest(self) -> int | None:
        """When the oldest entry that any node's log still holds was written."""
        marks = (mark for name, mark in self._saved.logs.items() if name != CONTROLLER)
        return min((mark.segments[0].opened for mark in marks if mark.segments), default=None)

    def close(self) -> None:
        if lock := self._lock:
            self._lock = None
            with lock:
                self._sync(closing=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def replace_policy(
    state: Path, nodes: Iterable[str], file: str, save: Callable[[], object]
) -> None:
    """First it refuses damaged checkpoints, or a log whose end is not as they say. Afterwards they
    vouch for the saved file, even if the run fails."""
    state.chmod(0o700)
    if (state / file).exists():
        Logs(state, nodes, vouch_for=[file]).close()
    save()
    Logs(state, nodes, vouch_for=[file]).close()
