"""Runs long work with room to recurse, shows its progress, and gives up on it at a deadline."""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from typing import TypeVar

from rich.console import Console
from rich.text import Text
from vigil.validator.errors import UndecidedError

Result = TypeVar("Result")
_STACK_BYTES, _MOST_DEPTH = 512 << 20, 400_000
_QUIET_SECONDS = 10  # between lines of progress, when they do not go to a terminal


def supervise(work: Callable[[Callable[[str], None]], Result], seconds: float) -> Result:
    """After an exception the work may still be running, so the process should end at once."""
    future: Future[Result] = Future()
    stage = ["starting"]

    def run() -> None:
        try:
            future.set_result(work(stage.append))
        except BaseException as error:
            future.set_exception(error)

    sys.setrecursionlimit(_MOST_DEPTH)
    threading.stack_size(_STACK_BYTES)
    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    threading.stack_size(0)
    console, started, printed = Console(stderr=True), time.monotonic(), 0
    with console.status("") if console.is_terminal else nullcontext() as status:
        while worker.is_alive():
            spent = time.monotonic() - started
            if spent > seconds:
                raise UndecidedError(f"no answer in {spent:.0f} s, while {stage[-1]}")
            if status:
                status.update(Text(f"{stage[-1]} ({spent:.0f} s)"))
            elif spent // _QUIET_SECONDS > printed:
                printed += 1
                print(f"still {stage[-1]} after {spent:.0f} s", file=sys.stderr)
            worker.join(0.1)
    return future.result()
