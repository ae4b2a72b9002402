"""Runs tasks in forked processes, which start with all the terms that this one has built."""

import ctypes
import gc
import mmap
import os
import signal
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn, TypeVar

from vigil.validator.errors import UndecidedError

Answer = TypeVar("Answer")
# `answers`, or what stands in for it.
Spread = Callable[[Sequence[Callable[[], Any]], int], Generator[tuple[int, Any], None, None]]
_PR_SET_PDEATHSIG = 1


class SharedSet:
    """Some of a few names. Forked workers see what the others add, and a cluster's do not."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._flags = list(names), mmap.mmap(-1, len(names) + 1)

    def __contains__(self, name: object) -> bool:
        return any(self._flags[at] for at, each in enumerate(self._names) if each == name)

    def add(self, name: str) -> None:
        self._flags[self._names.index(name)] = 1

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return SharedSet, (self._names,)


def cores() -> int:
    return len(os.sched_getaffinity(0))


def signal_at_parents_death(number: int) -> Callable[[], object]:
    """What a child calls to ask for that. It loads nothing, so it may run between fork and exec."""
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(number))


def _serve(tasks: Sequence[Callable[[], object]], pipe: Connection, parent: int) -> NoReturn:
    try:
        signal_at_parents_death(signal.SIGKILL)()
        while os.getppid() == parent:
            task = tasks[pipe.recv()]
            try:
                pipe.send(task())
            except Exception:
                pipe.send(RuntimeError(traceback.format_exc()))
    finally:
        os._exit(1)


def answers(
    tasks: Sequence[Callable[[], Answer]], jobs: int
) -> Generator[tuple[int, Answer], None, None]:
    """Each task's place and answer, as they come. It yields them all, or raises an error."""
    if jobs <= 1 or len(tasks) <= 1:
        yield from ((at, task()) for at, task in enumerate(tasks))
        return
    waiting, parent = deque(range(len(tasks))), os.getpid()
    workers: dict[Connection, int] = {}
    busy: dict[Connection, int] = {}

    def hand_out(pipe: Connection) -> None:
        if waiting:
            busy[pipe] = waiting.popleft()
            pipe.send(busy[pipe])

    gc.freeze()  # or each worker's collector would copy all of our pages
    try:
        for _ in range(min(jobs, len(tasks))):
            ours, theirs = Pipe()
            if (pid := os.fork()) == 0:
                _serve(tasks, theirs, parent)
            theirs.close()
            workers[ours] = pid
            hand_out(ours)
        while busy:
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                at, answer = busy.pop(pipe), pipe.recv()
                if isinstance(answer, RuntimeError):
                    raise answer
                hand_out(pipe)
                yield at, answer
    except (EOFError, OSError) as error:
        raise UndecidedError(f"a process of the prover failed: {error!r}") from error
    finally:
        gc.unfreeze()
        for pipe, pid in workers.items():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            pipe.close()
