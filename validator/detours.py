"""Ways round the conditions on which a solver stalls.

Each answers None only if a condition with at least the same models has none. An example that comes
from a changed condition counts only once it meets the original.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from vigil.validator.blasting import has_nonlinear, is_nonlinear
from vigil.validator.conjuncts import conjuncts, disjuncts, given, leaves_of
from vigil.validator.errors import UndecidedError
from vigil.validator.hops import with_few_hops
from vigil.validator.interface import NOW
from vigil.validator.merging import merged
from vigil.validator.models import Model, replacing, subterms
from vigil.validator.obligations import Comparison
from vigil.validator.products import without_products
from vigil.validator.residues import outer_residues
from vigil.validator.settling import varying_in
from vigil.validator.solver import Way, is_large
from vigil.validator.terms import FALSE, TRUE, Term, all_equal, all_of, any_of, const
from vigil.validator.walks import at_a_difference, guesses, shortened

if TYPE_CHECKING:
    from vigil.validator.search import Search, Witness

GLANCE, _WITH_PRODUCTS, _USUAL, _SHORT_WALK = 1.0, 2.0, 3.0, 5.0  # seconds
_MOST_SPLITS = 3
# The cases and the whole take turns of so many seconds, and of at most this share of the limit.
_TURNS, _SHARE = (10.0, inf), 1 / 3
_MANY_USES, _FEW_USES = 32, 2  # of a choice's condition


@dataclass(frozen=True)
class Question:
    condition: Term
    comparisons: Sequence[Comparison]
    patience: float | None = None
    likely: bool = False

    def after(self, change: Callable[[Term], Term], case: Term = TRUE) -> Question:
        comparisons = [each.after(change) for each in self.comparisons]
        return replace(self, condition=case & change(self.condition), comparisons=comparisons)

    def within(self, seconds: float) -> Question:
        return replace(self, patience=min(self.patience or seconds, seconds))


def _example(search: Search, question: Question, stand_in: Question) -> Witness | None:
    """None proves nothing."""
    with suppress(UndecidedError), search.solver.afresh():
        found = search.directly(stand_in)
        if found and search.respects(found, question.condition, question.comparisons):
            return found
    return None


def on_a_table_walk(search: Search, question: Question) -> Witness | None:
    """None proves nothing."""
    condition, example = question.condition, partial(search.rough_model, patience=GLANCE)
    with suppress(UndecidedError):
        for values in guesses(condition, question.comparisons, search.interface.settings, example):
            found = search.directly(Question(values, (), GLANCE, True))
            if found and search.respects(found, condition, question.comparisons):
                return found
    short = (question.after(cut, case).within(_SHORT_WALK) for case, cut in shortened(condition))
    return next(filter(None, (_example(search, question, each) for each in short)), None)


def _never_past_a_walk(search: Search, question: Question) -> bool:
    ends = search.solver.walk_ends
    ways = dict(map(ends.last_turn, disjuncts(ends.outline(question.condition))))
    known = next(iter(ways.values()))
    # They only say how to split the condition: any model of it will do.
    bare = (replace(each, length=FALSE, body=TRUE) for each in question.comparisons)
    own = [each.after(ends.outline).after(known) for each in bare]
    outline = any_of(way & ends.facts(way) for way in ways)
    outlined = Question(outline, own, question.patience)
    return _never_whatever_the_products(search, outlined) or search.plainly(outlined) is None


def _never_whatever_the_products(search: Search, question: Question) -> bool:
    """Where they are a small part, they mostly only decide whether the claim is reached."""
    condition = question.condition
    if question.patience is None and has_nonlinear(condition) and is_large(condition):
        with suppress(UndecidedError):
            return search.plainly(question.after(without_products(condition))) is None
    return False


def with_fewer_products(search: Search, question: Question, model: Model | None = None) -> Question:
    """The time and the settings in its products are as in the model, or else 0 and the usual."""
    inside = set(subterms(filter(is_nonlinear, subterms([question.condition]))))
    usual = {NOW: 0} | {it.value: it.default for it in search.interface.settings}
    values = {it: const(model(it) if model else usual[it]) for it in usual if it in inside}
    return question.after(replacing(values), all_equal(values, values.values()))


def _with_short_walks(search: Search, question: Question) -> Iterator[Question]:
    for cut in with_few_hops(question.condition):
        yield (plainer := with_fewer_products(search, short := question.after(*cut)))
        if plainer.condition is not short.condition:
            yield short


def _by_chance(search: Search, question: Question) -> Witness | None:
    """Most wrong bytes and checksums show in any step that reaches the claim, an easy find."""
    condition, comparisons = question.condition, question.comparisons
    short = next(_with_short_walks(search, question))
    varying = varying_in(short.condition, short.comparisons)
    parts = (part for part in leaves_of(short.condition) if part not in varying)
    way = all_of(part for part in parts if not outer_residues(part))
    with suppress(UndecidedError), search.solver.afresh():
        found = search.directly(Question(way, (), GLANCE, True))
        if found and (model := at_a_difference(found.model, condition, comparisons)):
            found = replace(found, model=model)
            return found if search.respects(found, condition, comparisons) else None
    return None


def on_a_packet_walk(search: Search, question: Question) -> Witness | None:
    try:
        if not question.likely and _never_past_a_walk(search, question):
            return None
    except UndecidedError:
        is_one = len(disjuncts(question.condition)) == 1  # a batch will come again, in parts
        if is_one and (found := _by_chance(search, question)):
            return found
        raise
    if question.comparisons and (found := _by_chance(search, question)):
        return found
    for short in _with_short_walks(search, question):
        if found := _example(search, question, short.within(_SHORT_WALK)):
            return found
    if question.likely and _never_past_a_walk(search, question):
        return None
    exact = search.solver.walk_ends.exact(question.condition)
    return search.directly(replace(question, condition=exact))


def _main_choice(condition: Term, least: int) -> Term | None:
    """The open condition that the most choices go by, such as whether a packet is IPv4."""
    known = conjuncts(condition)
    uses = Counter(term.args[0] for term in subterms([condition]) if term.op == "ite")
    common = (it for it, count in uses.most_common() if count >= least and not it.rare)
    return next((it for it in common if known.isdisjoint((it, ~it))), None)


def _quickly(search: Search, question: Question) -> Witness | None:
    """With every invariant, the gates often need no exact products."""
    try:
        return search.directly(question.within(GLANCE if search.solver.needed_cases else _USUAL))
    except UndecidedError:
        if has_nonlinear(question.condition):
            with search.solver.preferring(Way.GATES_ONLY):
                if search.rough_model(question.condition, _WITH_PRODUCTS, invariants=True) is None:
                    return None
        raise


def _in_cases(search: Search, question: Question, splits: int) -> Witness | None:
    """Its example may be only of a weaker condition."""
    search.solver.check_time()
    if not splits or (choice := _main_choice(question.condition, _MANY_USES)) is None:
        example = partial(search.rough_model, patience=GLANCE / 2, invariants=True)
        with suppress(UndecidedError), search.solver.preferring(Way.GATES_ONLY):
            question = Question(*merged(question.condition, question.comparisons, example))
        if not splits or (choice := _main_choice(question.condition, _FEW_USES)) is None:
            return search.directly(question)
        with suppress(UndecidedError):
            return _quickly(search, question)
    cases = (question.after(given(case), case) for case in (choice, ~choice))
    return next(filter(None, (_in_cases(search, each, splits - 1) for each in cases)), None)


def by_merging(search: Search, question: Question) -> Witness | None:
    """If it has no quick answer, it is split on its main choices, and equal terms are merged."""
    solver, condition = search.solver, question.condition
    if not solver.needed_cases or _main_choice(condition, _MANY_USES) is None:
        with suppress(UndecidedError):
            return _quickly(search, question)
    for seconds in _TURNS:
        with suppress(UndecidedError), solver.within_share(_SHARE, seconds):
            found = _in_cases(search, question, _MOST_SPLITS)
            solver.needed_cases = True
            if found is None or search.respects(found, condition, question.comparisons):
                return found
            break
        with suppress(UndecidedError), solver.within_share(_SHARE / 2, seconds):
            return search.directly(question)
    return search.directly(question)
