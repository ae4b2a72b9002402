"""The files that reports go to: which paths are refused, and writing one whole or not at all."""

import os
import signal
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from vigil.toolchain.locate import GRAPH
from vigil.toolchain.orderly import STOPS
from vigil.validator.errors import InputError

_OF_SOURCES = (".c", ".h", ".py", GRAPH)


def real(path: Path | str) -> Path:
    """Unlike `resolve`, it takes a loop of links too."""
    return Path(os.path.realpath(path))


def is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return real(one) == real(other)


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """Signals wait, so that none is left behind."""
    draft = folder / f".vigil-{uuid4().hex}"
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    try:
        draft.touch(exist_ok=False)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _is_printed_to(found: os.stat_result) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(found, os.fstat(stream)) for stream in (1, 2))
    return False


def _obstacle(path: Path, inputs: Iterable[Path]) -> str | None:
    if any(is_same(path, each) for each in inputs):
        return "it is an input of this proof"
    for suffix in {path.suffix, real(path).suffix}:
        if suffix.lower() in _OF_SOURCES:  # even a new one could be read as part of the NF
            return f"a {suffix} file is taken for a source"
    with suppress(FileNotFoundError):
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            return "it is a folder" if stat.S_ISDIR(found.st_mode) else "it is not a plain file"
        if _is_printed_to(found):
            return "the command's own output goes there"
        if not os.access(path, os.W_OK):
            return "it is read-only"
    if not (folder := real(path).parent).exists():
        return f"there is no folder {folder}"
    with _draft_in(folder):
        return None


def check_file(option: str, path: Path, inputs: Iterable[Path]) -> None:
    try:
        obstacle = _obstacle(path, inputs)
    except OSError as error:
        obstacle = error.strerror
    if obstacle:
        raise InputError(f"{option} cannot write {path}: {obstacle}", remedy="name another file")


def check_folder(option: str, path: Path) -> None:
    """It is made only when there is something to put in it."""
    try:
        with _draft_in(next(it for it in (real(path), *real(path).parents) if it.exists())):
            pass
    except OSError as error:
        message = f"{option} cannot write in {path}: {error.strerror}"
        raise InputError(message, remedy="name another folder") from None


def write_file(path: Path, text: str) -> None:
    target = real(path)
    with _draft_in(target.parent) as draft:
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.write_bytes(text.encode())
        draft.replace(target)
