"""Checks each spec against each trace, from any state that the induction allows."""

from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import contains
from typing import Any

from vigil.validator import parallel
from vigil.validator.errors import InputError, Location, UndecidedError
from vigil.validator.induction import guarded, induction, safety
from vigil.validator.models import subterms
from vigil.validator.obligations import Spec
from vigil.validator.problem import Problem
from vigil.validator.reach import unless_refuted
from vigil.validator.results import Counterexample, Finding, Verdict
from vigil.validator.stages import Case, Look, StalledError
from vigil.validator.terms import Term


@dataclass(frozen=True)
class _Open:
    """Why a case is not decided, its batches that are not, and the lines that were slow."""

    reason: str
    batches: tuple[int, ...] = ()
    lines: tuple[Location, ...] = ()


Doubt = int | _Open | None  # of a case: the batch that fails, what is left open, or none
_SKIPPED = _Open("another case fails")
_FIRST_SHARE = 1 / 12  # of the time limit; a batch that needs more waits for all the others
_MOST_LINES = 8
_QUICK_LOOKS = (0.3, 2.0)  # seconds for each batch, before any gets all the time that it needs


def _refuted(spec: Spec, example: Counterexample) -> Finding:
    counts = spec.complete, len(spec.claims)
    return Finding(spec.file, Verdict.REFUTED, "", None, example, *counts)


def _doubt(
    case: Case,
    batches: Sequence[int],
    share: float = 1.0,
    is_needless: Callable[[], bool] = lambda: False,
) -> Doubt:
    """Every batch gets a look before any is waited for."""
    solver, reasons, slow = case.stage.search.solver, dict[int, str](), list[Location]()
    pending = deque[tuple[int, Look | None]]((at, None) for at in batches)
    while pending:
        if is_needless():
            return _SKIPPED
        at, look = pending.popleft()
        try:
            solver.check_time()
            with solver.within_share(share):
                if look is None and (look := case.look(at)).slow:
                    pending.append((at, look))
                elif case.finish(look):
                    return at
        except UndecidedError as error:
            reasons[at] = str(error)
            slow += case.lines(error.conditions) if isinstance(error, StalledError) else ()
    return _Open(next(iter(reasons.values())), tuple(reasons), tuple(slow)) if reasons else None


def _undecided(spec: Spec, left: list[_Open]) -> Finding:
    """It names the lines on which the solver stalled, and not those that it never came to."""
    wheres, reason = list(dict.fromkeys(at for it in left for at in it.lines)), left[0].reason
    if len(lines := sorted({Location(it.file, it.line) for it in wheres})) > 1:
        names = [f"{it.file.rpartition('/')[2]}:{it.line}" for it in lines]
        more = ", ..." * (len(names) > _MOST_LINES)
        reason += f"; slow: {', '.join(names[:_MOST_LINES])}{more}"
    return Finding(spec.file, Verdict.UNDECIDED, reason, wheres[0] if wheres else None)


def _verdict(spec: Spec, doubts: list[tuple[Case, Doubt]], otherwise: Finding | None) -> Finding:
    for case, doubt in doubts:
        if isinstance(doubt, int):  # a worker's terms are its own, so the example is found again
            if not (failure := case.failure(doubt) or case.failure()):
                raise RuntimeError("a counterexample was found once, and not again")
            return _refuted(spec, case.counterexample(*failure, simple=True))
    if left := [doubt for _, doubt in doubts if isinstance(doubt, _Open)]:
        return _undecided(spec, left)
    if otherwise is None:
        raise RuntimeError("a spec was left unfinished, though none of its cases fails")
    return otherwise


def _induction(problem: Problem) -> list[Finding] | None:
    """A counterexample is left to be found again, since a worker's terms are its own."""
    with suppress(InputError):
        if not (findings := induction(problem, lambda _: None, False))[-1].counterexample:
            return findings
    return None


def _holds(findings: list[Finding] | None) -> bool:
    return findings is not None and findings[-1].verdict is Verdict.PROVED


def _on_trace(cases: dict[str, Case], failed: parallel.SharedSet) -> dict[str, Doubt]:
    """All specs together, since they need the same gates. One failure for each is enough."""
    doubts = {}
    for file, case in cases.items():
        every = range(len(case.batches))
        doubts[file] = _doubt(case, every, _FIRST_SHARE, partial(contains, failed, file))
        if isinstance(doubts[file], int):
            failed.add(file)
    return doubts


def _reach(cases: list[Case], spec: Spec, failed: parallel.SharedSet) -> Finding | None:
    return None if spec.file in failed else guarded(spec.file, partial(unless_refuted, cases, spec))


def _until_settled(
    tasks: list[Callable[[], Any]],
    specs: Sequence[Spec],
    jobs: int,
    spread: parallel.Spread,
    progress: Callable[[str], None],
) -> dict[int, Any]:
    """Answers by place. It stops if the induction fails, or holds while every spec fails."""
    done: dict[int, Any] = {}
    refuted = set[str]()
    places = list(range(len(tasks)))
    for at, spec in enumerate(specs, len(tasks) - len(specs)):
        # Such a spec's reach is long to check, and its examples serve the others.
        if jobs > 1 and (spec.complete or len(specs) == 1):
            places.insert(1, places.pop(at))
    with closing(spread([tasks[at] for at in places], jobs)) as answers:
        for at, answer in answers:
            done[places[at]] = answer
            stage = "the specs" if _holds(done.get(0)) else "safety and the specs"
            progress(f"proving {stage} ({len(done)} of {len(tasks)} parts tried)")
            if isinstance(answer, dict):
                refuted |= {file for file, doubt in answer.items() if isinstance(doubt, int)}
            if 0 in done and (not _holds(done[0]) or len(refuted) == len(specs)):
                break
    return done


def _at_length(
    own: dict[str, list[Case]], doubts: dict[Case, Doubt], jobs: int, spread: parallel.Spread
) -> dict[Case, Doubt]:
    """The doubts once the slow batches, of specs that are not refuted, have had the time left."""
    slow = [
        (file, case, doubt.batches)
        for file, cases in own.items()
        if not any(isinstance(doubts[case], int) for case in cases)
        for case in cases
        if isinstance(doubt := doubts[case], _Open) and doubt.batches
    ]
    doubts, unrefuted = dict(doubts), {file for file, _, _ in slow}
    tasks = [partial(_doubt, case, batches) for _, case, batches in slow]
    if tasks:
        with closing(spread(tasks, jobs)) as answers:
            for at, doubt in answers:
                file, case, _ = slow[at]
                if isinstance(doubt, _Open) and isinstance(first := doubts[case], _Open):
                    doubt = replace(doubt, lines=doubt.lines or first.lines)
                doubts[case] = doubt
                unrefuted -= {file} if isinstance(doubt, int) else set()
                if not unrefuted:
                    break
    return doubts


def _size(cases: dict[str, Case]) -> int:
    """This also fixes the batches, so that every worker has the same numbers for them."""
    return len(subterms(it for case in cases.values() for batch in case.batches for it in batch))


def prove(
    problem: Problem,
    progress: Callable[[str], None] = lambda _: None,
    jobs: int = 1,
    spread: parallel.Spread = parallel.answers,
    inducted: Sequence[Finding] = (),  # the induction's findings, if it is already proved
) -> Iterator[Finding]:
    """Raises InputError for C that is not supported."""
    if not problem.specs:
        yield from induction(problem, progress, simple=True)
        return
    progress("proving safety and the specs")
    traces, failed = problem.cases, parallel.SharedSet([s.file for s in problem.specs])
    own = {s.file: [cases[s.file] for cases in traces if s.file in cases] for s in problem.specs}
    order = sorted(traces, key=_size, reverse=True)
    first = partial(list, inducted) if inducted else partial(_induction, problem)
    tasks: list[Callable[[], Any]] = [first]
    tasks += [partial(_on_trace, cases, failed) for cases in order]
    tasks += [partial(_reach, own[spec.file], spec, failed) for spec in problem.specs]
    done = _until_settled(tasks, problem.specs, jobs, spread, progress)
    if done[0] is None:
        if (findings := induction(problem, progress, simple=True))[-1].verdict is Verdict.PROVED:
            findings = [Finding("safety", Verdict.UNDECIDED, "two tries of the induction differ")]
        yield from findings
        return
    yield from done[0]
    if not _holds(done[0]):
        return
    doubts = {
        case: done[at][file] if at in done else _SKIPPED
        for at, cases in enumerate(order, 1)
        for file, case in cases.items()
    }

    def finding(at: int, spec: Spec) -> Finding:
        progress(f"proving {spec.file.rpartition('/')[2]}")
        its = [(case, doubts[case]) for case in own[spec.file]]
        return guarded(spec.file, partial(_verdict, spec, its, done.get(at)))

    placed = list(enumerate(problem.specs, 1 + len(order)))
    refuted = {  # first, since the slow claims may take all the time that is left
        at: finding(at, spec)
        for at, spec in placed
        if any(isinstance(doubts[case], int) for case in own[spec.file])
    }
    progress("proving the slow claims")
    doubts = _at_length(own, doubts, jobs, spread)
    yield from (refuted.get(at) or finding(at, spec) for at, spec in placed)


def first_failure(problem: Problem, familiar: Container[Term] = ()) -> Finding | None:
    """Any finding that is refuted or undecided, as soon as can be. Its example may be hard to read.

    Familiar violations were impossible in an NF like this one, so they are tried last. Invariants
    can be slow to prove, so they wait until the specs have had one quick look.
    """
    if (finding := safety(problem, False)).verdict is not Verdict.PROVED:
        return finding
    traces = problem.cases
    left = [
        (spec, cases[spec.file], batch)
        for spec in problem.specs
        for cases in traces
        if spec.file in cases
        for batch in cases[spec.file].batches
    ]
    left.sort(key=lambda job: (all(v in familiar for v in job[2]), not job[0].complete))
    for patience in (*_QUICK_LOOKS, None):
        jobs, left = left, []
        for spec, case, batch in jobs:
            try:
                if failure := case.stage.first(batch, case.comparisons, patience):
                    return _refuted(spec, case.counterexample(*failure, simple=False))
            except UndecidedError as error:
                if patience is None:
                    return Finding(spec.file, Verdict.UNDECIDED, str(error))
                left.append((spec, case, batch))
        if patience == _QUICK_LOOKS[0] and problem.invariants:
            finding = induction(problem, lambda _: None, False)[-1]
            if finding.verdict is not Verdict.PROVED:
                return finding
    return None
