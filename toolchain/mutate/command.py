"""One run of `vigil mutate`, from C files and specs to a report."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text
from vigil.toolchain.locate import NfSource
from vigil.toolchain.mutate.mutants import Mutant, mutants_of, select, shuffled
from vigil.toolchain.mutate.report import UNCOUNTED, mutation_data
from vigil.toolchain.mutate.text import File
from vigil.toolchain.mutate.trial import Fate, Original, violations
from vigil.toolchain.mutate.workers import Result, results
from vigil.toolchain.orderly import STOPS, handling
from vigil.toolchain.program import compile_nf
from vigil.toolchain.report_data import Data, report_data
from vigil.toolchain.supervise import supervise
from vigil.toolchain.verify import verify
from vigil.validator.errors import InputError
from vigil.validator.results import Verdict
from vigil.validator.solver import Solver

_LEAST_SECONDS = 300  # for the NF itself, however short a mutant's time is
_GRACE_SECONDS, _QUIET_SECONDS = 45, 10


@dataclass(frozen=True)
class Options:
    sample: int | None
    seed: int
    jobs: int
    timeout: int
    only_list: bool
    lines: Sequence[str]
    ids: Sequence[str]
    min_score: float | None


@contextmanager
def _catching_signals() -> Iterator[list[int]]:
    """Notes the signals that ask us to stop, so that the workers can be ended first."""
    caught: list[int] = []
    heeded = (stop for stop in STOPS if signal.getsignal(stop) != signal.SIG_IGN)
    with handling(caught.append, heeded):
        yield caught


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """As in supervise.py, but with no thread: a fork could catch one holding a lock."""
    console, started, printed = Console(stderr=True), time.monotonic(), 0
    live = Live(
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )

    def tell(stage: str) -> None:
        nonlocal printed
        spent = time.monotonic() - started
        if console.is_terminal:
            live.start()
            live.update(Text(f"{stage} ({spent:.0f} s)"), refresh=True)
        elif spent // _QUIET_SECONDS > printed:
            printed = int(spent // _QUIET_SECONDS)
            print(f"still {stage} after {spent:.0f} s", file=sys.stderr)

    try:
        yield tell
    finally:
        live.stop()


def _run(original: Original, mutants: list[Mutant], options: Options) -> tuple[list[Result], int]:
    """The results, and the signal that cut them short, or 0."""
    found: list[Result] = []
    most, seconds = options.sample or len(mutants), None if options.only_list else options.timeout
    with _catching_signals() as caught, _progress() as tell:

        def go_on() -> bool:
            fates = [result.outcome.fate for result in found]
            done = sum(not options.sample or fate not in UNCOUNTED for fate in fates)
            so_far = f"{done} of {min(most, len(mutants))} done"
            survived = f", {fates.count(Fate.SURVIVED)} survived"
            tell(
                f"compiling mutants, {so_far}"
                if seconds is None
                else f"mutating, {so_far}{survived}"
            )
            return not caught

        for result in results(original, mutants, most, options.jobs, seconds, go_on):
            found += [result]
    order = {mutant.id: (mutant.where, at) for at, mutant in enumerate(mutants)}
    return sorted(found, key=lambda result: order[result.mutant.id]), caught[0] if caught else 0


def mutate(source: NfSource, spec_paths: Sequence[Path], options: Options) -> Data:
    """If the NF itself is not proved, this is verify's report. Raises InputError for bad input."""
    started, seconds = time.monotonic(), max(options.timeout, _LEAST_SECONDS)
    findings: list[Data] = []  # of the NF's own proof

    def prepare(tell: Callable[[str], None]) -> tuple[Original, list[Mutant]] | Data:
        tell("finding mutants")
        program, files = compile_nf(source), dict[str, File]()
        mutants = select(mutants_of(source, files), options.lines, options.ids)
        solver = Solver(seconds)  # each mutant starts with what it learns from the NF itself
        unproved = Original(program, list(files.values()), solver)
        if options.only_list:
            return unproved, mutants
        report = verify(source, spec_paths, seconds, None, tell, solver, program)
        if report.verdict is not Verdict.PROVED or not report.problem:
            return report_data(report)
        findings.extend(report_data(report)["findings"])
        return replace(
            unproved,
            specs=sorted(report.problem.specs, key=lambda spec: not spec.complete),
            proved=frozenset(finding.subject for finding in report.findings),
            impossible=violations(report.problem),
        ), mutants

    prepared = supervise(prepare, seconds + _GRACE_SECONDS)
    if isinstance(prepared, dict):
        return prepared
    original, mutants = prepared
    if options.sample:
        mutants = shuffled(mutants, options.seed)
    found, stopped_by = _run(original, mutants, options)
    if not stopped_by and not options.only_list and all(r.outcome.fate in UNCOUNTED for r in found):
        problem = "there is no mutant that compiles and changes the code"
        raise InputError(problem, remedy="choose other lines or ids; --list shows them all")
    about = {
        "nf": source.name,
        "findings": findings,
        "safety_only": not options.only_list and not (spec_paths or source.specs),
        "sample": options.sample and {"size": options.sample, "seed": options.seed},
        "seconds": round(time.monotonic() - started, 3),
    }
    return mutation_data(found, options.only_list, options.min_score, stopped_by) | about
