"""Conditions that read a table many times, each at a key that the last read gave.

A solver stalls on a model of a long walk, though nearly any table shows a fault in one. So some
tables are guessed, and short walks tried. Neither proves anything: they only lead to examples.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from random import Random

from vigil.validator.interface import Setting
from vigil.validator.long_choices import sides
from vigil.validator.models import Model, Substitution, reasons, subterms, with_args
from vigil.validator.obligations import Comparison
from vigil.validator.tables import is_table_read
from vigil.validator.terms import Function, Term, all_equal, all_of, const, eq, unknown

Point = tuple[Function, tuple[int, ...]]
_SHORT, _LONG, _VERY_LONG = (2, 3), 8, 32  # reads
_FEW_KEYS, _MANY_KEYS, _MOST_PLACES = 4, 64, 256
# For each guess, how often a key leads out of its table, and how many others there are.
_STYLES = ((0.5, _FEW_KEYS),) * 4 + ((0.2, _FEW_KEYS), (0.0, _FEW_KEYS), (0.0, _MANY_KEYS)) * 5
_NARROW, _KEY_BITS = 16, 32  # bits


def _is_size(term: Term) -> bool:
    return is_table_read(term) and term.param.name.endswith(".count") and term.args[0].is_const


@lru_cache(4)
def _depths(condition: Term) -> dict[Term, int]:
    found: dict[Term, int] = {}
    for term in subterms([condition]):
        found[term] = max([found[arg] for arg in term.args], default=0) + is_table_read(term)
    return found


def is_long_walk(condition: Term) -> bool:
    return condition.nesting >= _LONG and _depths(condition)[condition] >= _LONG


def needs_guessing(condition: Term) -> bool:
    return condition.nesting >= _VERY_LONG and _depths(condition)[condition] >= _VERY_LONG


def _leading_on(depths: dict[Term, int]) -> set[Term]:
    """The reads that are, or are added to, another's key."""
    seen, pending = set[Term](), [arg for it in depths if is_table_read(it) for arg in it.args]
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            pending += () if is_table_read(term) else term.args[term.op == "ite" :]
    return set(filter(is_table_read, seen))


def shortened(condition: Term) -> Iterator[tuple[Term, Substitution]]:
    """Cases in which it should end soon, at a key past any table's end. Later reads are then 0."""
    depths = _depths(condition)
    leading = sorted(_leading_on(depths), key=lambda it: it.serial)
    for depth in _SHORT:
        ends = {it: const(it.hi) for it in leading if depths[it] == depth}
        later = {it: const(it.lo) for it in depths if depths[it] > depth and is_table_read(it)}
        (cut := Substitution({})).fix(ends | later)
        yield all_equal(ends, ends.values()), cut


def _fitted(value: int, term: Term) -> int:
    return min(max(value, term.lo), term.hi)


class _Guess(Model):
    """It makes up each value as it is first asked for."""

    def __init__(
        self, dice: Random, style: tuple[float, int], rivals: dict[Term, list[Term]], numbers: Model
    ) -> None:
        super().__init__()
        self._dice, self._rivals, self._numbers = dice, dict(rivals), numbers
        self._ending, self._keys = style
        self.chosen: dict[Point, int] = {}

    def _any_value(self, term: Term) -> int:
        dice = self._dice
        if not term.args or _is_size(term):
            return self._numbers(term)
        if not is_table_read(term) or term.hi >> _KEY_BITS:
            return dice.randint(term.lo, term.hi)
        if term.hi == 1 or dice.random() < self._ending:
            return term.hi
        return _fitted(dice.randrange(self._keys), term)

    def _apply(self, term: Term, args: list[int]) -> int:
        if term.op != "apply":
            return super()._apply(term, args)
        if (point := (term.param, tuple(args))) not in self.chosen:
            rivals = self._rivals.pop(term, None)
            if rivals and self._dice.random() < 1 / 2:
                value = _fitted(self(self._dice.choice(rivals)), term)
            else:
                value = self._any_value(term)
            self.chosen.setdefault(point, value)  # a rival may have read it meanwhile
        return self.chosen[point]

    def with_values(self, values: Mapping[Term, int]) -> Model:
        """It makes up no more."""
        points: dict[Function, dict[tuple[int, ...], int]] = {}
        for (function, args), value in self.chosen.items():
            points.setdefault(function, {})[args] = value
        return Model(points).with_values(values)


def _rivals(terms: Sequence[Term]) -> dict[Term, list[Term]]:
    """What each read is tested to equal, which no chance would bring about."""
    found: dict[Term, list[Term]] = {}
    for term in terms:
        if term.op == "eq" and term.param == 0 and (pair := sides(term.args[0])):
            for read, other in (pair, pair[::-1]):
                if is_table_read(read):
                    found.setdefault(read, []).append(other)
    return found


def _without_walk(condition: Term, depths: dict[Term, int]) -> Term:
    """With an unknown for each wide number that the walk gives, and for what is told from one."""
    done: dict[Term, Term] = {}
    for term, depth in depths.items():
        if depth > 1 and (is_table_read(term) or any(arg.hi >> _NARROW for arg in term.args)):
            done[term] = unknown(f"of a walk #{term.serial}", term.lo, term.hi)
        else:
            done[term] = with_args(term, tuple([done[arg] for arg in term.args]))
    return done[condition]


def _needed(condition: Term, model: Model) -> Term:
    uses = (it for it in reasons(condition, model) if it.op == "apply")
    return all_of(dict.fromkeys(eq(it.param(*map(model, it.args)), model(it)) for it in uses))


def _beginnings(
    start: Term,
    depths: dict[Term, int],
    settings: Sequence[Setting],
    example: Callable[[Term], Model | None],
) -> list[Model]:
    """With the usual settings, and with tables so small that a walk meets their ends."""
    sizes = [it for it in depths if _is_size(it)]
    start &= all_of(eq(it, unknown(f"size #{it.serial}", it.lo, it.hi)) for it in sizes)  # in use
    usual = all_of(eq(it.value, it.default) for it in settings)
    small = all_of(eq(it, _fitted(_FEW_KEYS - 1, it)) for it in sizes)
    if not (plain := example(start)):
        return []
    return [example(start & wish) or plain for wish in (usual, small)]


def at_a_difference(
    model: Model, condition: Term, comparisons: Sequence[Comparison]
) -> Model | None:
    """The model with the compared bytes at an early place where the condition then holds."""
    places = [it.witness for it in comparisons]
    holds = model.function_of(places, condition)
    for at in range(min(max((it.hi for it in places), default=0) + 1, _MOST_PLACES)):
        if holds(*(there := {it: min(at, it.hi) for it in places}).values()):
            return model.with_values(there)
    return None


def guesses(
    condition: Term,
    comparisons: Sequence[Comparison],
    settings: Sequence[Setting],
    example: Callable[[Term], Model | None],
) -> Iterator[Term]:
    """Values that meet it, as equalities. `example` gives those that come before the walk."""
    depths = _depths(condition)
    start, dice, rivals = _without_walk(condition, depths), Random(0), _rivals(list(depths))
    keys = set(subterms(it for it, depth in depths.items() if depth == 2 and is_table_read(it)))
    kept = [it for it in subterms([start]) if it.op == "apply" and it in depths and it not in keys]
    for model in _beginnings(start, depths, settings, example):
        for style in _STYLES:
            guess = _Guess(dice, style, rivals, model)
            guess.chosen = {(it.param, tuple(map(model, it.args))): model(it) for it in kept}
            if found := at_a_difference(guess, condition, comparisons):
                yield _needed(condition, found)
