"""Lets work that a signal or a file's error interrupts clean up after itself."""

import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from vigil.validator.errors import InputError

STOPS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


@contextmanager
def handling(handler: Callable[[int], object], numbers: Iterable[int] = STOPS) -> Iterator[None]:
    before = {it: signal.signal(it, lambda number, _: handler(number)) for it in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def orderly() -> Iterator[None]:
    """A signal unwinds the work, so that it cleans up; and a file's error is the user's to mend."""

    def unwind(number: int) -> None:
        for stop in STOPS:
            signal.signal(stop, signal.SIG_IGN)
        sys.exit(128 + number)

    try:
        with handling(unwind):
            yield
    except OSError as error:
        raise InputError(f"cannot use {error.filename or 'a file'}: {error.strerror}") from None
