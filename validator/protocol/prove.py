"""A protocol's induction: its invariants hold at first, and each move keeps them and its claims."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from vigil.validator import parallel
from vigil.validator.digests import digests_in
from vigil.validator.errors import Location, UndecidedError
from vigil.validator.interface import NOW
from vigil.validator.models import Model, applications, replacing, subterms
from vigil.validator.obligations import Comparison, Explanation, Invariant
from vigil.validator.packing import unexplained
from vigil.validator.protocol.moves import Move, Protocol
from vigil.validator.protocol.nodes import LOCAL_NOW
from vigil.validator.reach import met
from vigil.validator.results import Finding, Note, Verdict
from vigil.validator.search import Search, Witness
from vigil.validator.simplest import simplest
from vigil.validator.solver import Solver, Way
from vigil.validator.stages import Stage
from vigil.validator.terms import FALSE, TRUE, Term, all_equal, all_of
from vigil.validator.trace import Exploration, Trace


@dataclass(frozen=True)
class _Goal:
    """A condition that must be impossible."""

    title: str
    entry: str
    search: Search
    violation: Term
    comparisons: tuple[Comparison, ...]
    explain: Callable[[Model], Explanation]
    outline: tuple[Search, Term] | None = None  # a simpler condition that it implies


def _broken(invariant: Invariant, when: str) -> Callable[[Model], Explanation]:
    return lambda _: Explanation(invariant.where, f"the invariant fails {when}")


def _explain(move: Move, at: int, model: Model) -> Explanation:
    model = model.with_definitions(move.outputs.definitions)
    return move.obligations[at].explain(model.with_definitions(move.meanings.definitions))


def _of_ghosts(protocol: Protocol, term: Term) -> bool:
    return not digests_in([term]) and protocol.of_nodes.isdisjoint(applications([term]))


def _by_keys(invariant: Invariant, move: Move, broken: Term) -> list[Term]:
    """At each key that the move writes, where its own lemmas then match; and at the rest."""
    if len(invariant.keys) != 1:
        return [broken]
    ((kind, variables),) = invariant.keys
    keys = list(dict.fromkeys(move.written[kind.name]))
    there = [replacing(dict(zip(variables, key, strict=True)))(broken) for key in keys]
    return [*there, broken & all_of(~all_equal(variables, key) for key in keys)]


def _goals(protocol: Protocol, search: Search) -> Iterator[_Goal]:
    start = Search(protocol.interface, search.solver, at_start=True)
    for invariant in protocol.invariants:
        yield _Goal("the start", "", start, ~invariant.body, (), _broken(invariant, "at first"))
    of_ghosts = [each for each in protocol.invariants if _of_ghosts(protocol, each.body)]
    for move in protocol.moves:
        goal = partial(_Goal, move.title, move.entry)
        comparisons = tuple(comparison.after(move.define) for comparison in move.comparisons)
        for at, obligation in enumerate(move.obligations):
            violation = move.possible & move.define(obligation.violation)
            yield goal(search, violation, comparisons, partial(_explain, move, at))
        # Each of these is a goal too, and none rests on an invariant after the move.
        shown = (~move.outputs(obligation.violation) for obligation in move.obligations)
        facts = all_of(fact for fact in shown if _of_ghosts(protocol, fact))
        for invariant in protocol.invariants:
            later = move.after(invariant.body)
            if move.define(later) is not move.define(invariant.body):
                broken, outline = move.goes_on & ~later, None
                if invariant in of_ghosts and move.meanings.definitions:
                    alone = Search(protocol.interface, search.solver, of_ghosts)
                    outline = alone.trying_first([invariant]), facts & move.outputs(broken)
                explain = _broken(invariant, "after this step, though it holds before")
                own, whole = search.trying_first([invariant]), invariant not in of_ghosts or outline
                for part in [broken] if whole else _by_keys(invariant, move, broken):
                    violation = move.possible & move.define(part)
                    yield goal(own, violation, comparisons, explain, outline)


def _doubt(goal: _Goal) -> bool | str:
    """Whether it fails, or why that cannot be told."""
    with suppress(UndecidedError), goal.search.solver.preferring(Way.INTEGERS_FIRST):
        if goal.outline and goal.outline[0].find(goal.outline[1]) is None:
            return False
    try:
        return goal.search.find(goal.violation, goal.comparisons) is not None
    except UndecidedError as error:
        return str(error)


def _refuted(protocol: Protocol, goal: _Goal) -> Finding:
    if (found := goal.search.find(goal.violation, goal.comparisons)) is None:
        raise RuntimeError("a counterexample was found once, and not again")
    witness = simplest(goal.search, goal.violation, goal.comparisons, found)
    explanation = goal.explain(witness.model)
    explanation = replace(explanation, message=f"{goal.title}: {explanation.message}")
    shown = Witness(witness.model.with_values({NOW: witness.model(LOCAL_NOW)}), witness.tables)
    stage = Stage(Exploration(goal.entry or "none", (), (), ()), goal.search)
    example = stage.counterexample(goal.violation, shown, explanation, Trace(TRUE, None, None, {}))
    return Finding(protocol.file, Verdict.REFUTED, counterexample=example)


def _unreached(protocol: Protocol, search: Search) -> tuple[Note, ...]:
    """Assumptions or invariants that contradict each other would prove anything."""
    left: dict[Location, None] = dict.fromkeys(protocol.claims)
    for move, wanted, comparisons in protocol.reaching(left):
        stage = Stage(Exploration(move.entry, (), (), ()), search)
        answers = met(stage, {s: c for s, c in wanted.items() if c is not FALSE}, comparisons)
        for site in filter(answers.get, answers):
            del left[site]
    return tuple(Note(site, "no step is known to reach this claim") for site in left)


def prove_protocol(
    protocol: Protocol, solver: Solver, jobs: int, spread: parallel.Spread = parallel.answers
) -> Finding:
    search = Search(protocol.interface, solver, protocol.invariants)
    goals = [goal for goal in _goals(protocol, search) if goal.violation is not FALSE]
    goals.sort(key=lambda goal: (bool(goal.entry), len(subterms([goal.violation]))))  # fail soon
    bare = (replace(goal, explain=unexplained) for goal in goals)
    tasks: list[Callable[[], object]] = [partial(_doubt, goal) for goal in bare]
    tasks.append(partial(_unreached, protocol, search))
    doubts: dict[int, object] = {}
    with closing(spread(tasks, jobs)) as done:
        for at, answer in done:
            if answer is True:
                return _refuted(protocol, goals[at])
            doubts[at] = answer
    unreached = doubts.pop(len(goals))
    assert isinstance(unreached, tuple)
    for at, goal in enumerate(goals):
        if doubts[at] is not False:
            reason = f"{goal.title}, in {goal.entry}: {doubts[at]}"
            return Finding(protocol.file, Verdict.UNDECIDED, reason, goal.explain(Model()).where)
    if unreached or not protocol.claims:
        reason = "not every claim is reached" if unreached else "it makes no claim"
        return Finding(protocol.file, Verdict.VACUOUS, reason, unreached=unreached)
    places = (gap.where for move in protocol.moves for gap in move.assumptions)
    notes = tuple(dict.fromkeys(Note(Location(at.file, at.line), "this holds") for at in places))
    return Finding(protocol.file, Verdict.PROVED, claims=len(protocol.claims), assumptions=notes)
