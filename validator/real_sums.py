"""Ties the unknown sums of prefix_sums.py to the bytes that they add up.

Each fact here is true of real sums, so "no model" stays a proof. That holds at any place, as an
input is taken to have zeros outside itself. A model counts only once its unread bytes are filled
in, and its sums are computed from them.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, permutations

from vigil.validator.buffers import SHORT
from vigil.validator.interface import FRAME_BYTE, MESSAGE_BYTE
from vigil.validator.models import Model
from vigil.validator.prefix_sums import parity, places_between, prefix_sum
from vigil.validator.terms import Function, Term, all_of, eq, ite, total, within
from vigil.validator.world import Uses

SIDES = [(byte, side) for byte in (FRAME_BYTE, MESSAGE_BYTE) for side in (0, 1)]


@dataclass(frozen=True)
class _Side:
    """The even or the odd bytes of an input, as a condition uses them."""

    byte: Function
    side: int
    ends: list[Term]  # where the prefix sum is taken
    reads: list[Term]

    def between(self, start: Term, end: Term) -> Term:
        below = prefix_sum(self.byte, self.side)
        return below(end) - below(start)

    def bounded(self, start: Term, end: Term, places: Sequence[Term]) -> Term:
        """A sum is that of these distinct places, and 0 to 255 for each of the others."""
        counted = [within(at, start, end - 1) & eq(parity(at), self.side) for at in places]
        known = total(ite(c, self.byte(at), 0) for c, at in zip(counted, places, strict=True))
        others = places_between(self.side, start, end) - total(counted)
        return (start > end) | within(self.between(start, end) - known, 0, others * 255)

    def stretches(self, model: Model) -> Iterator[tuple[Term, Term, list[Term]]]:
        """Each two neighbouring ends in a model, with this side's reads between them, in order."""
        ends, reads = ({model(at): at for at in terms[::-1]} for terms in (self.ends, self.reads))
        for low, high in pairwise(sorted(ends)):
            inside = (at for at in sorted(reads) if low <= at < high and at % 2 == self.side)
            yield ends[low], ends[high], [reads[at] for at in inside]


def _sides(uses: Uses) -> Iterator[_Side]:
    for byte, side in SIDES:
        if ends := [use.args[0] for use in uses.get(prefix_sum(byte, side), ())]:
            yield _Side(byte, side, ends, [use.args[0] for use in uses.get(byte, ())])


def axioms(uses: Uses) -> Term:
    """The sums between ends that are a few bytes apart, written out."""
    return all_of(
        side.bounded(start, end, [start + at for at in range(gap.lo)])
        for side in _sides(uses)
        for start, end in permutations(side.ends, 2)
        if (gap := end - start).is_const and 0 < gap.lo <= SHORT
    )


def lessons(uses: Uses, model: Model) -> Term:
    """Facts that a model breaks if no bytes have its sums."""
    facts = []
    for side in _sides(uses):
        for start, end, reads in side.stretches(model):
            if model(exact := side.bounded(start, end, reads)):
                continue
            # Reads at a fixed distance from an end are distinct wherever the headers lie.
            for anchor in (start, end):
                near = [at for at in side.reads if (at - anchor).is_const]
                general = side.bounded(start, end, near)
                if not model(general):
                    break
            else:
                general = ~all_of(a < b for a, b in pairwise(reads)) | exact
            facts.append(general)
    return all_of(facts)


def same_layout(uses: Uses, model: Model) -> Term:
    """Every read and end lies where it does in the model, and some bytes have the sums."""
    facts = []
    for side in _sides(uses):
        facts += [eq(at, model(at)) for at in (*side.ends, *side.reads)]
        for start, end, reads in side.stretches(model):
            rest = side.between(start, end) - total(map(side.byte, reads))
            others = model(places_between(side.side, start, end)) - len(reads)
            facts.append(within(rest, 0, 255 * others))
    return all_of(facts)


def filled_in(uses: Uses, model: Model) -> Model:
    """The model with real sums, as near to its own as the bytes that it does not read allow."""
    points = dict(model.points)
    for side in _sides(uses):
        cells = points[side.byte] = dict(points.get(side.byte, {}))
        for start, end, reads in side.stretches(model):
            rest = model(side.between(start, end)) - sum(model(side.byte(at)) for at in reads)
            taken = set(map(model, reads))
            for at in range(model(start), model(end)):
                if at % 2 == side.side and at not in taken:
                    cells[at,] = min(max(rest, 0), 255)
                    rest -= cells[at,]
    return summed(Model(points, model.rules))


def summed(model: Model) -> Model:
    """The model with its sums computed from its bytes."""

    def rule(byte: Function, side: int) -> Callable[[int], int]:
        cells = model.points.get(byte, {}).items()
        mine = sorted((at, value) for (at,), value in cells if at >= 0 and at % 2 == side)
        below = list(accumulate((value for _, value in mine), initial=0))
        return lambda place: below[bisect_left(mine, (place, 0))]

    return Model(model.points, model.rules | {prefix_sum(*pair): rule(*pair) for pair in SIDES})
