"""Verifies a state folder's logs against its checkpoints, offline or while they are written."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from vigil.control import checkpoints, keys, segments
from vigil.control.checkpoints import Checkpoints, ForgedError, Mark, OtherFileError
from vigil.control.log_reader import Finding, LogReader
from vigil.control.segments import Entry
from vigil.validator.errors import InputError


class Check:
    """One pass over all the logs. `kept` is a copy of the checkpoints from some earlier time."""

    def __init__(self, state: Path, kept: Path | None = None) -> None:
        self.state = state
        self._own: list[Finding] = []
        self.checkpoints: Checkpoints | None = None
        self.kept: Checkpoints | None = None
        try:
            self._load(kept)
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None

    def _load(self, kept: Path | None) -> None:
        state, path = self.state, self.state / checkpoints.FILE
        folders = {p.name for p in (state / segments.FOLDER).glob("*") if segments.listed(p)}
        if not (checkpoints.expected(state) or path.exists() or (kept and state.is_dir())):
            remedy = "name the system's state folder with --state"
            raise InputError(f"{state} holds no logs", remedy=remedy)
        self._key = keys.load(keys.checkpoints_path(state))
        if path.is_file():
            self.checkpoints = self._authentic(path, checkpoints.FILE)
        else:
            self._blame("the checkpoints are missing, so a log may be cut short", checkpoints.FILE)
        self.kept = self._authentic(kept, None) if kept else None
        marks = self.checkpoints.logs if self.checkpoints else {}
        kept_marks = self.kept.logs if self.kept else {}
        self.logs: dict[str, LogReader] = {}
        for node in dict.fromkeys([*marks, *kept_marks, *sorted(folders)]):
            if self.checkpoints and node not in marks and node not in kept_marks:
                place = f"{segments.FOLDER}/{node}"
                self._own.append(Finding("added", "no checkpoint names this log", file=place))
                continue
            folder, latest = segments.folder_of(state, node), partial(self._latest, node)
            self.logs[node] = LogReader(folder, marks.get(node), kept_marks.get(node), latest)
        for name, digest in self.checkpoints.digests.items() if self.checkpoints else ():
            if checkpoints.digest_of(state / name) != digest:
                text = "this is not the file that the controller last started with"
                self._own.append(Finding("policy", text, file=name))

    def _blame(self, text: str, file: str | None) -> None:
        self._own.append(Finding("checkpoints", text, file=file))

    def _authentic(self, path: Path, name: str | None) -> Checkpoints | None:
        try:
            return checkpoints.load(path, self._key)
        except ForgedError as error:
            if name is None and isinstance(error, OtherFileError):
                raise  # the auditor has named the wrong file, which says nothing of the logs
            self._blame(error.message, name)
            return None

    def _latest(self, node: str) -> tuple[Mark | None, bool]:
        try:
            now = checkpoints.load(self.state / checkpoints.FILE, self._key)
        except InputError:
            return None, True
        return now.logs.get(node), now.closed and now == self.checkpoints

    def entries(self, *nodes: str) -> Iterator[tuple[str, int, Entry]]:
        """Each authentic entry, with its node and index, one log after another. By default, all."""
        for node, log in self.logs.items():
            if nodes and node not in nodes:
                continue
            key = cache(partial(keys.load, keys.log_path(self.state, node)))
            try:
                for index, entry in log.read(key):
                    yield node, index, entry
            except OSError as error:
                raise InputError(f"cannot read the log of {node}: {error.strerror}") from None

    @property
    def findings(self) -> list[Finding]:
        """Complete only once `entries` has been read to its end, as is `sound`."""
        return self._own + [finding for log in self.logs.values() for finding in log.findings]

    def sound(self, node: str) -> bool:
        vouched = not any(finding.kind == "checkpoints" for finding in self._own)
        return vouched and node in self.logs and not self.logs[node].findings


def verify(state: Path, kept: Path | None = None) -> Check:
    check = Check(state, kept)
    for _ in check.entries():
        pass
    return check
