"""The cache of proofs: checked entries, each named by all that it depends on."""

import fcntl
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vigil.toolchain.built_files import raw_digest
from vigil.toolchain.identity import prover
from vigil.toolchain.paths import ROOT, cache_folder
from vigil.validator.errors import InputError

MOST_BYTES, MOST_ENTRIES = 256 << 20, 4096
_MARK = b"vigil-proof 3\n"


def _header(key: bytes, content: bytes) -> bytes:
    return _MARK + key + raw_digest([key, content])


@dataclass(frozen=True)
class Store:
    """No fault of the folder is an error: what cannot be read or written is proved again."""

    folder: Path
    prover: bytes

    def key(self, parts: Iterable[bytes]) -> bytes:
        return raw_digest([self.prover, bytes(ROOT), *parts])  # entries name Vigil's files

    def read(self, key: bytes) -> bytes | None:
        path, size = self.folder / key.hex(), len(_header(key, b""))
        try:
            data = path.read_bytes() if path.is_file() and path.stat().st_size < MOST_BYTES else b""
        except OSError:
            return None
        if data[:size] != _header(key, data[size:]):
            return None
        with suppress(OSError):
            os.utime(path)
        return data[size:]

    def write(self, entries: dict[bytes, bytes]) -> None:
        if not entries or prover() != self.prover:
            return
        for key, content in entries.items():
            # The draft is removed on leaving, which fails once it has been renamed.
            with suppress(OSError), tempfile.NamedTemporaryFile(dir=self.folder) as draft:
                draft.write(_header(key, content) + content)
                draft.flush()
                Path(draft.name).replace(self.folder / key.hex())
        with suppress(OSError):
            self._prune()

    def _prune(self) -> None:
        """The entries that were used longest ago go first."""
        found = [(entry.stat(), entry.path) for entry in os.scandir(self.folder)]
        found.sort(key=lambda pair: pair[0].st_mtime_ns, reverse=True)
        size = 0
        for count, (status, path) in enumerate(found, 1):
            size += status.st_size
            if count > MOST_ENTRIES or size > MOST_BYTES:
                with suppress(OSError):
                    Path(path).unlink()

    @contextmanager
    def turn(self, key: bytes) -> Iterator[None]:
        """A second run waits for the first, to use its work. No verdict rests on this."""
        with ExitStack() as held:
            with suppress(OSError):
                lock = held.enter_context((self.folder / f"{key.hex()}.lock").open("w"))
                fcntl.lockf(lock, fcntl.LOCK_EX)
            yield


def open_store(wanted: bool = True) -> Store | None:
    with suppress(InputError, RuntimeError):  # no folder, or no home for one
        if wanted and (running := prover()):
            return Store(cache_folder("proofs"), running)
    return None
