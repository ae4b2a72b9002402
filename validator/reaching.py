"""Finds a real step for each line of C and each claim, for people. No verdict rests on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import or_

from vigil.validator import outputs
from vigil.validator.errors import Location, UndecidedError
from vigil.validator.models import Substitution
from vigil.validator.obligations import Comparison, Explanation, Spec
from vigil.validator.protocol.moves import Protocol
from vigil.validator.results import Counterexample
from vigil.validator.search import Search, Witness
from vigil.validator.simplest import simplest
from vigil.validator.solver import Solver
from vigil.validator.stages import Case, Stage
from vigil.validator.terms import FALSE, TRUE, Term, all_of, any_of
from vigil.validator.trace import Exploration, Trace

Goal = tuple[str, Location]  # a spec's file and its claim or arm, or "" and a line of C
_PATIENCES = (1.0, 6.0, 60.0, None)  # so that a hard goal does not starve the easy ones
_NO_TRACE = Trace(TRUE, None, None, {})


@dataclass(frozen=True)
class Question:
    """One way in which each of some goals may be met. Those that are settled leave `wanted`."""

    stage: Stage
    wanted: dict[Goal, Term]
    comparisons: Sequence[Comparison] = ()
    title: str = ""


@dataclass(frozen=True)
class Reached:
    question: Question
    condition: Term
    witness: Witness

    def example(self) -> Counterexample:
        stage, model = self.question.stage, self.witness.model
        trace = next((it for it in stage.exploration.traces if model(it.condition)), _NO_TRACE)
        title = Explanation(Location(""), self.question.title)
        return stage.counterexample(self.condition, self.witness, title, trace)


def of_lines(stage: Stage, safe: bool) -> Question:
    """Past a hazard that has happened, a step means nothing."""
    steps, wanted = stage.exploration.steps, dict[Goal, list[Term]]()
    hazards = [FALSE] * (len(steps) + 1)
    for hazard in () if safe else stage.exploration.hazards:
        hazards[hazard.steps] |= hazard.condition
    for step, failed in zip(steps, accumulate(hazards, or_), strict=False):
        line = Location(step.where.file, step.where.line)
        wanted.setdefault(("", line), []).append(step.when & ~failed)
    return Question(stage, {goal: any_of(ways) for goal, ways in wanted.items()})


def of_claims(stage: Stage, spec: Spec, safe: bool) -> Iterator[Question]:
    if (claims := spec.steps.get(stage.exploration.entry)) is None:
        return
    sound = TRUE if safe else ~any_of(hazard.condition for hazard in stage.exploration.hazards)
    wanted = {(spec.file, site): when for site, when in claims.reach.items()}
    for arm in (arm for arm in claims.arms if arm.where in spec.quiet_arms):
        runs = all_of(arm.given) & ~any_of(arm.unless)
        wanted[spec.file, arm.where] = wanted.get((spec.file, arm.where), FALSE) | runs
    about = dict(zip(wanted, outputs.subjects(list(wanted.values())), strict=True))
    plain = {goal: sound & when for goal, when in wanted.items() if not about[goal]}
    yield Question(stage, plain, claims.comparisons)
    for trace in stage.exploration.traces if len(plain) < len(wanted) else ():
        case = Case(stage, trace, claims, Substitution(outputs.definitions(trace)))
        rest = {goal: sound & case.on_trace(when) for goal, when in wanted.items() if about[goal]}
        yield Question(stage, rest, case.comparisons)


def of_protocol(protocol: Protocol, solver: Solver) -> Iterator[Question]:
    search = Search(protocol.interface, solver, protocol.invariants)
    stages: dict[int, Stage] = {}  # a move may come twice, and its examples serve both times
    for move, wanted, comparisons in protocol.reaching(protocol.claims):
        exploration = Exploration(move.entry or "none", (), (), ())
        stage = stages.setdefault(id(move), Stage(exploration, search))
        goals = {(protocol.file, site): when for site, when in wanted.items()}
        yield Question(stage, goals, comparisons, move.title)


def _meets(question: Question, condition: Term, witness: Witness) -> bool:
    respects = question.stage.search.respects
    return bool(witness.model(condition)) and respects(witness, condition, question.comparisons)


def _met_by(question: Question, witness: Witness) -> Iterator[tuple[Goal, Reached]]:
    for goal, condition in list(question.wanted.items()):
        if _meets(question, condition, witness):
            del question.wanted[goal]
            yield goal, Reached(question, condition, witness)


def _ask(
    question: Question, goals: list[Goal], patience: float | None
) -> Iterator[tuple[Goal, Reached | None]]:
    """None for a goal that is certainly not met in this way."""
    wanted, search = question.wanted, question.stage.search
    while goals := [goal for goal in goals if goal in wanted]:
        try:
            witness = search.find(
                any_of(map(wanted.__getitem__, goals)), question.comparisons, patience, True
            )
        except UndecidedError:
            search.solver.check_time()
            for half in (goals[: len(goals) // 2], goals[len(goals) // 2 :]) if goals[1:] else ():
                yield from _ask(question, half, patience)
            return
        if witness is None:
            for goal in goals:
                del wanted[goal]
                yield goal, None
            return
        question.stage.witnesses.append(witness)
        yield from _met_by(question, witness)
        if all(goal in wanted for goal in goals):
            return


def _simpler(found: Reached, simple: list[Reached]) -> Reached:
    question, condition = found.question, found.condition
    for other in simple:
        if other.question.stage is question.stage and _meets(question, condition, other.witness):
            return Reached(question, condition, other.witness)
    witness = simplest(question.stage.search, condition, question.comparisons, found.witness)
    simple.append(Reached(question, condition, witness))
    return simple[-1] if _meets(question, condition, witness) else found


def answers(
    goals: Sequence[Goal], questions: Sequence[Question], readable: bool
) -> Iterator[tuple[Goal, Reached | None]]:
    """As they come, with None for a goal that nothing meets. Raises UndecidedError at the deadline.

    With `readable`, a goal comes a second time, with a step that is easier to read.
    """
    found: dict[Goal, Reached] = {}
    simple: list[Reached] = []

    def is_open(goal: Goal) -> bool:
        return any(goal in question.wanted for question in questions)

    def of_question(
        question: Question, patience: float | None
    ) -> Iterator[tuple[Goal, Reached | None]]:
        for goal in [goal for goal in question.wanted if goal in found]:
            del question.wanted[goal]
        for witness in question.stage.witnesses:
            yield from _met_by(question, witness)
        yield from _ask(question, list(question.wanted), patience)

    yield from ((goal, None) for goal in goals if not is_open(goal))
    for patience in _PATIENCES:
        known = len(found)
        for question in questions:
            for goal, reached in of_question(question, patience):
                if reached:
                    found[goal] = reached
                if reached or not is_open(goal):
                    yield goal, reached
        for goal, reached in list(found.items())[known:] if readable else ():
            yield goal, _simpler(reached, simple)
