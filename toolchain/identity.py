"""Which prover is running: a digest of Vigil's own files, and of what it runs on."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import cloudpickle
from vigil.toolchain.built_files import raw_digest
from vigil.toolchain.paths import ROOT
from vigil.validator import solver

_FOLDERS, _SUFFIXES = ("libvig", "toolchain", "validator"), (".py", ".c", ".h")
_LONGEST_START = 30  # seconds to this import, where the kernel does not tell


def _process_start() -> float:
    with suppress(OSError, ValueError, IndexError):
        if ticks := int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]):
            boot = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
            return boot + ticks / os.sysconf("SC_CLK_TCK")
    return time.time() - _LONGEST_START


_STARTED = _process_start()


def _own_files() -> Iterator[Path]:
    for top in _FOLDERS:
        for folder, below, names in os.walk(ROOT / top):
            below[:] = sorted(set(below) - {"__pycache__"})
            own = (name for name in names if name.endswith(_SUFFIXES) and name[0] != ".")
            yield from (Path(folder, name) for name in sorted(own))


@cache
def _first_reading() -> tuple[list[Path], bytes]:
    files = list(_own_files())
    python = sys.implementation.name, sys.version_info, sys.flags.optimize
    parts = [repr((python, solver.VERSION, cloudpickle.__version__)).encode()]
    for path in files:
        parts += [bytes(path).removeprefix(bytes(ROOT)), path.read_bytes()]
    return files, raw_digest(parts)


def prover() -> bytes | None:
    """None if a file has changed since this process began.

    Modules and contracts are read at first use, so what runs may then be neither version.
    """
    try:
        files, found = _first_reading()
        unedited = all(path.stat().st_ctime < _STARTED for path in files)
        return found if unedited and files == list(_own_files()) else None
    except OSError:
        return None
