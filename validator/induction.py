"""The induction: start-up makes the invariants true, and each step is safe and keeps them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from vigil.validator.describe import show_entry
from vigil.validator.errors import InputError, Location, UndecidedError
from vigil.validator.models import Model, Substitution
from vigil.validator.obligations import Explanation, Invariant
from vigil.validator.problem import Problem
from vigil.validator.results import Finding, Verdict
from vigil.validator.search import Search, Witness
from vigil.validator.simplest import simplest
from vigil.validator.stages import Stage, StalledError
from vigil.validator.tables import redefining
from vigil.validator.terms import TRUE, Term, any_of
from vigil.validator.trace import Hazard, Severity, Trace

_PATIENCE = 2.0  # for what is only worth a try


def guarded(subject: str, check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except UndecidedError as error:
        return Finding(subject, Verdict.UNDECIDED, str(error))


def safety(problem: Problem, simple: bool) -> Finding:
    """It assumes the invariants, so alone it can only refute."""
    return guarded("safety", lambda: _safety(problem.stages(safe=False), simple))


def induction(problem: Problem, progress: Callable[[str], None], simple: bool) -> list[Finding]:
    """On safety and any invariants. A failure comes alone, since each proof assumes the other."""
    progress("proving safety")
    findings = [safety(problem, simple)]
    if findings[0].verdict is Verdict.PROVED and problem.invariants:
        progress("proving invariants")
        findings.append(guarded("invariants", lambda: _invariants(problem, simple)))
    return findings if findings[-1].verdict is Verdict.PROVED else findings[-1:]


def _safety(stages: Sequence[Stage], simple: bool) -> Finding:
    for stage in stages:
        if finding := _hazards(stage, simple):
            return finding
        # The engine promises this, and a proof must not rest on its word.
        paths = [trace.condition for trace in stage.exploration.traces]
        stops = [hazard.condition for hazard in stage.exploration.hazards]
        if stage.search.possible(~any_of(paths) & ~any_of(stops)):
            raise UndecidedError(f"a path through {stage.exploration.entry} was not finished")
    starts = [t.condition & t.result for t in stages[0].exploration.traces if t.result is not None]
    if not stages[0].first(starts):
        return Finding("safety", Verdict.VACUOUS, "nf_init never returns true, so no step runs")
    return Finding("safety", Verdict.PROVED)


def _hazards(stage: Stage, simple: bool) -> Finding | None:
    hazards = stage.exploration.hazards

    def earliest(model: Model) -> Hazard:
        return next(hazard for hazard in hazards if model(hazard.condition))

    unsafe = [h.condition for h in hazards if h.severity is Severity.UNSAFE]
    stops = [h.condition for h in hazards if h.severity is not Severity.UNSAFE]
    try:
        if not (found := stage.first(stops) or stage.first(unsafe)):
            return None
    except StalledError as error:
        slow = next(hazard for hazard in hazards if hazard.condition in error.conditions)
        last = (step.where for step in reversed(stage.exploration.steps[: slow.steps]))
        reason = f"{error}, on whether the NF {slow.message.replace('{}', 'N')}"
        return Finding("safety", Verdict.UNDECIDED, reason, slow.where or next(last, None))
    witness = found[1]
    hazard = earliest(witness.model)
    if hazard.severity is Severity.UNFINISHED:
        # A loop that does not end may hide a plain fault on other inputs.
        with suppress(UndecidedError):
            other = stage.search.find(any_of(unsafe) & ~any_of(stops), (), _PATIENCE)
            witness, hazard = (other, earliest(other.model)) if other else (witness, hazard)
    before = hazards[: next(at for at, other in enumerate(hazards) if other is hazard)]
    condition = hazard.condition & ~any_of(other.condition for other in before)
    if simple and hazard.severity is Severity.UNSAFE:
        witness = simplest(stage.search, condition, (), witness)
    message = hazard.message.format(*map(witness.model, hazard.numbers))
    steps = reversed(stage.exploration.steps[: hazard.steps])
    taken = (step.where for step in steps if witness.model(step.when))
    where = hazard.where or next(taken, Location(stage.exploration.entry))
    if hazard.severity is Severity.UNSUPPORTED:
        raise InputError(message, where, hazard.remedy)
    if hazard.severity is Severity.UNFINISHED:
        return Finding("safety", Verdict.UNDECIDED, f"{message}: {hazard.remedy}", where)
    advice = (("help", hazard.remedy),) if hazard.remedy else ()
    explanation = Explanation(where, f"the NF {message}", advice)
    example = stage.counterexample(hazard.condition, witness, explanation, hazard)
    return Finding("safety", Verdict.REFUTED, counterexample=example)


def _lasts(search: Search, invariant: Invariant) -> bool:
    """Whether an invariant is known to hold after any step that leaves its tables alone."""
    try:
        return search.trying_first([invariant]).find(~invariant.body, (), _PATIENCE) is None
    except UndecidedError:
        return False


def _invariants(problem: Problem, simple: bool) -> Finding:
    stages, invariants = problem.stages(safe=True), problem.invariants
    owners = {i: next(s for s in problem.specs if i in s.invariants) for i in invariants}
    for stage in stages:
        lasts = cache(partial(_lasts, replace(stage.search, facts=TRUE)))
        kept = set[Term]()
        for trace in stage.exploration.traces:
            after = Substitution(redefining(trace.tables.values()))
            runs = trace.condition
            if stage is stages[0] and trace.result is not None:
                runs &= trace.result
            for invariant, spec in owners.items():
                if after(invariant.body) is invariant.body and lasts(invariant):
                    continue
                if (broken := runs & ~after(invariant.body)) in kept:
                    continue
                try:
                    witness = stage.trying_first(spec).search.find(broken)
                except UndecidedError as error:
                    return Finding("invariants", Verdict.UNDECIDED, str(error), invariant.where)
                if witness:
                    witness = simplest(stage.search, broken, (), witness) if simple else witness
                    explanation = _broken_invariant(invariant, trace, witness, stage is stages[0])
                    example = stage.counterexample(broken, witness, explanation, trace)
                    return Finding("invariants", Verdict.REFUTED, counterexample=example)
                kept.add(broken)
    return Finding("invariants", Verdict.PROVED, claims=len({i.where for i in invariants}))


def _broken_invariant(
    invariant: Invariant, trace: Trace, witness: Witness, at_start: bool
) -> Explanation:
    model, details = witness.model, []
    for kind, key in invariant.keys:
        entry = trace.tables[kind.name].entry(key)
        if model(entry.present):
            details.append(("afterwards", show_entry(model, kind, key, entry)))
    when = "after start-up" if at_start else "after this step, though it holds before"
    return Explanation(invariant.where, f"the invariant fails {when}", tuple(details))
