"""An entry point with the states that it can start from, and a spec's claims on a trace."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from vigil.validator import outputs
from vigil.validator.conjuncts import disjuncts, given
from vigil.validator.errors import Location, UndecidedError
from vigil.validator.interface import LOG_ROOM
from vigil.validator.models import Model, Substitution, applications
from vigil.validator.obligations import Comparison, Explanation, Spec, StepClaims
from vigil.validator.results import Counterexample, Line
from vigil.validator.search import Search, Witness
from vigil.validator.settling import moves_bytes, varying_in
from vigil.validator.simplest import simplest
from vigil.validator.terms import FALSE, Term, any_of
from vigil.validator.trace import Exploration, Hazard, Trace

_BATCH_PATIENCE, _JOINT_PATIENCE, _CURIOSITY, _LOOK = 1.0, 1.5, 1.0, 0.3
_MOST_WAYS, _MOST_PARTS = 16, 40
Found = tuple[Term, Witness]  # a condition, and what meets it


@dataclass(frozen=True)
class Look:
    """If it found nothing, only the conditions of its slow parts may hold."""

    found: Found | None
    slow: Sequence[Sequence[Term]] = ()


class StalledError(UndecidedError):
    """It tells which conditions the solver was at work on."""

    def __init__(self, reason: str, conditions: Sequence[Term]) -> None:
        super().__init__(reason)
        self.conditions = conditions


@dataclass(frozen=True, eq=False)
class Stage:
    """One entry point: what it does, and the states that it can start from."""

    exploration: Exploration
    search: Search
    witnesses: list[Witness] = field(default_factory=list)  # real steps, which reach some claims

    def trying_first(self, spec: Spec) -> "Stage":
        """A spec is likeliest to need the invariants that it states itself."""
        return replace(self, search=self.search.trying_first(spec.invariants))

    def _among(
        self, conditions: Sequence[Term], comparisons: Sequence[Comparison], patience: float | None
    ) -> Found | None:
        try:
            witness = self.search.find(any_of(conditions), comparisons, patience)
        except UndecidedError as error:
            raise StalledError(str(error), conditions) from error
        return (next(c for c in conditions if witness.model(c)), witness) if witness else None

    def look(self, conditions: Sequence[Term], comparisons: Sequence[Comparison]) -> Look:
        """Most cannot hold, so they are tried together. If that stalls, each gets a short try."""
        solver, slow = self.search.solver, list[Sequence[Term]]()
        conditions = [condition for condition in conditions if condition is not FALSE]
        if len(conditions) <= 1 and not solver.needed_cases:
            return Look(self._among(conditions, comparisons, None))
        if len(conditions) != 1:
            try:
                patience = _LOOK if solver.needed_cases else _BATCH_PATIENCE
                return Look(self._among(conditions, comparisons, patience))
            except StalledError:
                if solver.is_late():
                    raise
        size = -(-len(conditions) // _MOST_PARTS)
        for part in (conditions[at : at + size] for at in range(0, len(conditions), size)):
            try:
                if found := self._among(part, comparisons, _LOOK):
                    return Look(found)
            except StalledError as error:
                slow.append(part)
                if solver.is_late():
                    raise StalledError(str(error), slow[0]) from error
        return Look(None, slow)

    def finish(self, look: Look, comparisons: Sequence[Comparison]) -> Found | None:
        """It gives the slow parts all the time that they need."""
        answers = (
            self.first(part, comparisons) if part[1:] else self._among(part, comparisons, None)
            for part in look.slow
        )
        return look.found or next(filter(None, answers), None)

    def first(
        self,
        conditions: Sequence[Term],
        comparisons: Sequence[Comparison] = (),
        patience: float | None = None,
    ) -> Found | None:
        """One of the conditions that can hold."""
        if patience is not None:
            return self._among(conditions, comparisons, patience)
        return self.finish(self.look(conditions, comparisons), comparisons)

    def counterexample(
        self,
        condition: Term,
        witness: Witness,
        explanation: Explanation,
        cause: Hazard | Trace,
    ) -> Counterexample:
        steps, model = self.exploration.steps, witness.model
        lines: list[Line] = []
        for step in steps[: cause.steps if isinstance(cause, Hazard) else None]:
            if model(step.when):
                where = Location(step.where.file, step.where.line)
                if not lines or lines[-1].where != where:
                    lines.append(Line(where, ()))
                if step.result is not None:
                    call = f"{step.call} gives {_result(step.result, model)}"
                    lines[-1] = Line(where, (*lines[-1].calls, call))
        used = applications([condition, *(t.kind.capacity for t in witness.tables if t.size)])
        settings = self.search.interface.settings
        taken = tuple(step for step in steps if model(step.when))
        asked = any(step.result is LOG_ROOM for step in taken)
        return Counterexample(
            self.exploration.entry,
            explanation,
            witness,
            tuple(lines),
            tuple(s.name for s in settings if s.value.param in used or s.name == "PORTS"),
            cause if isinstance(cause, Hazard) else None,
            cause if isinstance(cause, Trace) else None,
            taken,
            model(LOG_ROOM) if asked or LOG_ROOM.param in used else None,
        )


def _result(result: Term, model: Model) -> str:
    is_bool = (result.lo, result.hi) == (0, 1)
    return ("false", "true")[model(result)] if is_bool else str(model(result))


@dataclass(frozen=True, eq=False)
class Case:
    """A spec's claims on one trace."""

    stage: Stage
    trace: Trace
    claims: StepClaims
    define: Substitution
    _origins: dict[Term, Term] = field(default_factory=dict)  # of a violation's piece on one way

    @cached_property
    def _known(self) -> Substitution:
        return given(self.trace.condition)

    def _here(self, term: Term) -> Term:
        return self._known(self.define(term))

    def on_trace(self, condition: Term) -> Term:
        return self.trace.condition & self._here(condition)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [comparison.after(self._here) for comparison in self.claims.comparisons]

    @cached_property
    def violations(self) -> list[Term]:
        return [self.on_trace(obligation.violation) for obligation in self.claims.obligations]

    @cached_property
    def batches(self) -> list[list[Term]]:
        """The violations, by the outputs that they are about. Each needs only some of the gates.

        Where bytes move, each stands alone, so that its own branch can settle the offsets.
        """
        found: dict[object, list[Term]] = {}
        varying = varying_in(any_of(self.violations), self.comparisons)
        for about, violation in zip(self.claims.subjects, self.violations, strict=True):
            if violation is not FALSE:
                alone = violation in varying and moves_bytes(violation, self.comparisons)
                found.setdefault(violation if alone else about, []).append(violation)
        return list(found.values())

    def look(self, batch: int) -> Look:
        """If a batch stalls on a trace that joins several ways, it is tried on each by itself."""
        violations, ways = self.batches[batch], disjuncts(self.trace.condition)
        if not 1 < len(ways) <= _MOST_WAYS:
            return self.stage.look(violations, self.comparisons)
        with suppress(UndecidedError):
            return Look(self.stage.first(violations, self.comparisons, _JOINT_PATIENCE))
        slow = list[Sequence[Term]]()
        for way in ways:
            pieces = [way & violation for violation in violations]
            self._origins.update(zip(pieces, violations, strict=True))
            if (look := self.stage.look(pieces, self.comparisons)).found:
                return look
            slow += look.slow
        return Look(None, slow)

    def finish(self, look: Look) -> Found | None:
        found = self.stage.finish(look, self.comparisons)
        return found and (self._origins.get(found[0], found[0]), found[1])

    def failure(self, skipped: int = 0) -> Found | None:
        """A violation, of the first batch that fails."""
        answers = (self.finish(self.look(at)) for at in range(skipped, len(self.batches)))
        return next(filter(None, answers), None)

    def lines(self, violations: Sequence[Term]) -> list[Location]:
        """Those of the spec that they, or their pieces, come from."""
        own = {self._origins.get(it, it) for it in violations}
        pairs = zip(self.claims.obligations, self.violations, strict=True)
        return sorted({it.where for it, violation in pairs if it.where and violation in own})

    def _earliest(self, violation: Term, witness: Witness) -> tuple[Term, Witness]:
        """The first obligation that can fail is likeliest to show the cause."""
        with suppress(UndecidedError):
            while earlier := self.stage.first(
                self.violations[: self.violations.index(violation)], self.comparisons, _CURIOSITY
            ):
                violation, witness = earlier
        return violation, witness

    def counterexample(self, violation: Term, witness: Witness, simple: bool) -> Counterexample:
        search = self.stage.search
        if simple:
            violation, witness = self._earliest(violation, witness)
            witness = simplest(search, violation, self.comparisons, witness)
        # Once one obligation fails, the later ones may mean nothing.
        at, violation = next(
            (at, each)
            for at, each in enumerate(self.violations)
            if each is violation
            or (witness.model(each) and search.respects(witness, each, self.comparisons))
        )
        model = witness.model.with_definitions(outputs.definitions(self.trace))
        explanation = self.claims.obligations[at].explain(model)
        return self.stage.counterexample(violation, witness, explanation, self.trace)
