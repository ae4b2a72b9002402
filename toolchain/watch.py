"""`--watch`: runs a verification again whenever one of its inputs changes.

It polls. The files are few, some are not there yet, and a mounted folder may send no events.
"""

import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from vigil.toolchain import forks
from vigil.toolchain.ending import interrupted, tell
from vigil.toolchain.inputs import Inputs, Stamp, stamps
from vigil.toolchain.orderly import STOPS
from vigil.toolchain.report_data import BAD_INPUT
from vigil.toolchain.report_rows import short

_POLL_SECONDS, _MOST_NAMES = 0.15, 3


@dataclass(frozen=True)
class _Seen:
    files: dict[Path, Stamp]
    folders: dict[Path, Stamp]

    def again(self) -> "_Seen":
        return _Seen(stamps(self.files), stamps(self.folders))


def _look(find: Callable[[], list[Inputs]], before: _Seen) -> _Seen:
    """The files' stamps are older than their list, so no new #include or import is missed."""
    while True:
        known, found = stamps(before.files), find()
        files = stamps(file for each in found for file in each.files)
        before = _Seen(files, stamps(folder for each in found for folder in each.folders))
        if files.items() <= known.items():
            return before


def _once_still(seen: _Seen) -> _Seen:
    """An editor may save in several steps, and several files at once."""
    while True:
        time.sleep(_POLL_SECONDS)
        before, seen = seen, seen.again()
        if seen.files == before.files:
            return seen


def _changed(old: _Seen, new: _Seen) -> list[str]:
    paths = (it for it in new.files | old.files if old.files.get(it) != new.files.get(it))
    return list(dict.fromkeys(short(os.path.normpath(path)) for path in paths))


def keep_running(run: Callable[[], object], find: Callable[[], list[Inputs]]) -> NoReturn:
    """Each run has a process of its own, since a proof leaves terms and maybe a solver behind."""
    running: list[int] = []

    def stop() -> None:
        while running:
            forks.stop(running.pop())

    def end(number: int, _: object) -> NoReturn:
        stop()
        interrupted(number)

    for number in STOPS:
        signal.signal(number, end)
    seen = _look(find, _Seen({}, {}))
    running.append(forks.start(run))
    while True:
        time.sleep(_POLL_SECONDS)
        if running and (ended := os.waitpid(running[0], os.WNOHANG))[0]:
            running.clear()
            if os.waitstatus_to_exitcode(ended[1]) not in (0, BAD_INPUT):
                tell("error: the run ended with no verdict; it may have run out of memory")
            tell("Watching for changes. Ctrl-C ends it.")
        if (now := seen.again()) == seen:
            continue
        before, seen = seen, _look(find, _once_still(now))
        if names := _changed(before, seen):
            stop()
            more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
            tell("")
            tell(f"{time.strftime('%H:%M:%S')} changed: {', '.join(names[:_MOST_NAMES])}{more}")
            running.append(forks.start(run))
