"""Files that are built once, into the cache, and named by all that they depend on."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from vigil.validator.errors import InputError


def raw_digest(parts: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()


def digest(parts: Iterable[str | bytes]) -> str:
    return raw_digest(map(os.fsencode, parts)).hex()[:32]


def cached(target: Path, make: Callable[[Path], object]) -> Path:
    """Makes a file unless it is there. Another run sees either all of it or none."""
    try:
        if not target.is_file():
            target.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                draft = Path(scratch, target.name)
                make(draft)
                with draft.open("rb") as file:
                    os.fsync(file.fileno())
                draft.replace(target)
    except OSError as error:
        raise InputError(
            f"cannot build {target}: {error.strerror}",
            remedy="free some space there, or set VIGIL_CACHE to a folder that you can write to",
        ) from error
    return target
