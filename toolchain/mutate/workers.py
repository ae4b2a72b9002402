"""Runs each mutant in a process of its own, forked from one that has read the specs.

A worker compiles its mutant, sends its fingerprint, and verifies it only if it is told to. Those
answers are given in order, so the mutants that count do not depend on which worker is quicker.
"""

import gc
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from vigil.toolchain import forks
from vigil.toolchain.ending import reason_for
from vigil.toolchain.mutate.fingerprint import fingerprint
from vigil.toolchain.mutate.mutants import Mutant
from vigil.toolchain.mutate.trial import Fate, Original, Outcome, compile_mutant, judge
from vigil.toolchain.supervise import with_deep_stack

_GRACE_SECONDS = 5  # past the time limit, for the prover to stop by itself
_COMPILE_SECONDS, _POLL_SECONDS = 120, 0.1


@dataclass(frozen=True)
class Result:
    mutant: Mutant
    outcome: Outcome
    code: str  # its fingerprint, if it compiles
    seconds: float  # of processor time


@dataclass
class _Worker:
    mutant: Mutant
    pid: int
    pipe: Connection
    deadline: float = field(default_factory=lambda: time.monotonic() + _COMPILE_SECONDS)
    code: str = ""
    outcome: Outcome | None = None

    def listen(self) -> None:
        try:
            if self.pipe.poll():
                message, self.deadline = self.pipe.recv(), inf
                if isinstance(message, Outcome):
                    self.outcome = message
                else:
                    self.code = message
            elif time.monotonic() > self.deadline:
                self.outcome = Outcome(Fate.UNDECIDED, reason="no answer within the time limit")
        except (EOFError, OSError):
            self.outcome = Outcome(Fate.UNDECIDED, reason="the process that verified it crashed")

    def go_on(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds + _GRACE_SECONDS
        with suppress(OSError):  # listen() will find that it has crashed
            self.pipe.send(seconds)

    def stop(self) -> float:
        """Ends it, and any clang of its own. Gives the processor time that they took."""
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.pipe.close()
        usage = os.wait4(self.pid, 0)[2]
        return usage.ru_utime + usage.ru_stime


def _work(original: Original, mutant: Mutant, scratch: Path, pipe: Connection) -> NoReturn:
    def outcome() -> Outcome:
        program = compile_mutant(original, mutant, scratch)
        if isinstance(program, Outcome):
            return program
        pipe.send(fingerprint(program))
        return judge(original, program, pipe.recv())

    try:
        pipe.send(with_deep_stack(outcome).result())
    except Exception as error:
        pipe.send(Outcome(Fate.UNDECIDED, reason=reason_for(error)))
    finally:
        os._exit(0)


def _start(original: Original, mutant: Mutant, scratch: Path) -> _Worker:
    ours, theirs = Pipe()

    def work() -> None:
        ours.close()
        _work(original, mutant, scratch, theirs)

    pid = forks.start(work)
    theirs.close()
    return _Worker(mutant, pid, ours)


def results(
    original: Original,
    mutants: Sequence[Mutant],
    most: int,
    jobs: int,
    seconds: float | None,
    go_on: Callable[[], bool],
) -> Iterator[Result]:
    """Judges the first `most` distinct mutants; given no seconds, it only compiles them."""
    waiting, running, unsorted = deque(mutants), list[_Worker](), deque[_Worker]()
    seen = {fingerprint(original.program): Outcome(Fate.UNCHANGED)}
    gc.freeze()  # or each worker's collector would copy all of our pages
    with TemporaryDirectory(prefix="vigil-mutate-") as scratch:
        try:
            while go_on():
                while waiting and len(running) < jobs and len(unsorted) < most:
                    running.append(_start(original, waiting.popleft(), Path(scratch)))
                    unsorted.append(running[-1])
                if not running:
                    return
                wait([worker.pipe for worker in running], _POLL_SECONDS)
                for worker in running:
                    worker.listen()
                while unsorted and (unsorted[0].code or unsorted[0].outcome):
                    worker = unsorted.popleft()
                    if worker.code in seen:
                        worker.outcome = seen[worker.code]
                    elif worker.code:
                        seen[worker.code], most = (
                            Outcome(Fate.DUPLICATE, worker.mutant.id),
                            most - 1,
                        )
                        if seconds is None:
                            worker.outcome = Outcome(Fate.LISTED)
                        else:
                            worker.go_on(seconds)
                for worker in list(running):
                    if worker.outcome:
                        running.remove(worker)
                        yield Result(worker.mutant, worker.outcome, worker.code, worker.stop())
        finally:
            for worker in running:
                worker.stop()
