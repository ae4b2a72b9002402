"""Shows by algebra that two sums leave the same remainder by 0xFFFF, where solvers stall.

The solver first gets a condition with an unknown for each such remainder. Its model picks one arm
of each choice, and along those arms two sums may cancel. That gives a lemma: on the same arms,
their remainders are equal. A lemma is true whatever the model was, so only speed rests on this.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from vigil.validator.models import Model, Substitution, subterms
from vigil.validator.terms import (
    FALSE,
    TRUE,
    Term,
    addends,
    all_equal,
    const,
    eq,
    unknown,
    within,
)

MODULUS = 0xFFFF
_MOST_CARRIES = 32  # each takes a lemma of its own


def is_residue(term: Term) -> bool:
    return term.op == "rem" and term.args[1] is const(MODULUS)


def _stand_in(residue: Term) -> Term:
    return unknown(f"residue #{residue.serial}", residue.lo, residue.hi)


def outer_residues(condition: Term) -> list[Term]:
    """The remainders that it uses other than inside another."""
    residues = set(filter(is_residue, subterms([condition])))
    used = {arg for term in subterms([condition], residues) for arg in term.args}
    return sorted(residues & used, key=lambda term: term.serial)


class Outline(Substitution):
    """Puts an unknown for each remainder. That only adds models."""

    def __call__(self, root: Term) -> Term:
        self.fix({residue: _stand_in(residue) for residue in outer_residues(root)})
        return super().__call__(root)


class OutlineModel(Model):
    """A model of an outline, which can be asked about the terms that it is the outline of."""

    def _apply(self, term: Term, args: list[int]) -> int:
        return self(_stand_in(term)) if is_residue(term) else super()._apply(term, args)


@dataclass
class _Share:
    """What a term adds to a sum: a multiple of its value, and one of each of its bits."""

    whole: int = 0
    bits: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))

    def add(self, other: _Share) -> None:
        self.whole += other.whole
        for at, factor in other.bits.items():
            self.bits[at] += factor

    def of_each_bit(self, width: int) -> list[int]:
        """For a term in [0, 2**width)."""
        return [(self.bits.get(at, 0) + (self.whole << at)) % MODULUS for at in range(width)]

    def reduced(self, term: Term) -> _Share | None:
        """The same share with no bits if that can be, or None if it is nothing."""
        if term.lo < 0:
            return self if self.whole % MODULUS or any(self.bits.values()) else None
        factors = self.of_each_bit(term.hi.bit_length())
        if not any(factors):
            return None
        whole = _Share(factors[0])
        return whole if whole.of_each_bit(len(factors)) == factors else _of_bits(factors)


def _of_bits(factors: Sequence[int], start: int = 0) -> _Share:
    return _Share(0, defaultdict(int, enumerate(factors, start)))


def _with_other_zero(term: Term) -> Term | None:
    """x, if the term is `x or 0xFFFF`."""
    if term.op == "ite":
        condition, yes, no = term.args
        for when, zero, other in ((condition, yes, no), (~condition, no, yes)):
            if zero is const(MODULUS) and when is eq(other, 0):
                return other
    return None


class _Cancellation:
    """Takes a sum apart, latest term first, so that what cancels is never looked into."""

    def __init__(self, model: Model) -> None:
        self._model, self._arms, self._constant = model, TRUE, 0
        self._shares: dict[Term, _Share] = {}
        self._pending: list[tuple[int, Term]] = []
        self._unknowns: dict[object, tuple[Term, _Share]] = {}

    def where_zero(self, total: Term) -> Term:
        """A condition under which the total is a multiple of the modulus, if only FALSE."""
        self._add(total, _Share(1))
        while self._pending:
            term = heapq.heappop(self._pending)[1]
            if (share := self._shares.pop(term).reduced(term)) and not self._open(term, share):
                return FALSE
        left = any(share.reduced(term) for term, share in self._unknowns.values())
        return FALSE if left or self._constant % MODULUS else self._arms

    def _add(self, term: Term, share: _Share) -> None:
        if term.is_const:
            self._constant += share.whole * term.lo
            self._constant += sum(f * (term.lo >> at & 1) for at, f in share.bits.items())
            return
        if term not in self._shares:
            self._shares[term] = _Share()
            heapq.heappush(self._pending, (-term.serial, term))
        self._shares[term].add(share)

    def _holds(self, condition: Term) -> bool:
        holds = bool(self._model(condition))
        self._arms &= condition if holds else ~condition
        return holds

    def _without_high_bits(self, term: Term, share: _Share) -> _Share | None:
        """A share of the whole term, on the condition that its high bits are as in the model.

        This is the last step of adding carries by hand, when none is left to add.
        """
        factor, places = share.bits.get(0, 0), range(max(share.bits) + 2)
        others = (at for at in places if (share.bits.get(at, 0) - (factor << at)) % MODULUS)
        width = next(others, places.stop)
        if (term.hi >> width) - (term.lo >> width) >= _MOST_CARRIES:
            return None
        high = self._model(term) >> width << width
        self._arms &= within(term, high, high + (1 << width) - 1)
        self._constant += sum(f * (high >> at & 1) for at, f in share.bits.items()) - factor * high
        return _Share(share.whole + factor)

    def _open(self, term: Term, share: _Share) -> bool:
        """Hands a term's share on to its parts, if it can."""
        args, is_whole = term.args, not share.bits
        if (
            is_whole
            and (same := args[0] if is_residue(term) else _with_other_zero(term)) is not None
        ):
            self._add(same, share)
        elif is_whole and term.op == "sum":
            pairs, constant = addends(term)
            for factor, atom in (*pairs, (constant, TRUE)):
                self._add(atom, _Share(factor * share.whole))
        elif term.op == "sum" and (whole := self._without_high_bits(term, share)):
            return self._open(term, whole)
        elif term.op == "ite":
            self._add(args[1 if self._holds(args[0]) else 2], share)
        elif term.op == "clamp" and self._holds(within(args[0], *term.param)):
            self._add(args[0], share)
        elif term.op == "bits":
            self._add(args[0], _of_bits(share.of_each_bit(term.hi.bit_length()), term.param[0]))
        elif term.op == "concat":
            factors = share.of_each_bit(sum(term.param))
            for part, width in zip(args, term.param, strict=True):
                self._add(part, _of_bits(factors[:width]))
                factors = factors[width:]
        elif term.op == "apply":
            key = term.param, tuple(map(self._model, args))
            first, shares = self._unknowns.setdefault(key, (term, _Share()))
            self._arms &= all_equal(first.args, args)
            shares.add(share)
        else:
            return False
        return True


def lemmas(residues: Sequence[Term], model: Model) -> Iterator[Term]:
    """That remainders are 0, equal or opposite, on the arms that a model takes."""
    claims = [(a, eq(a, 0)) for a in residues]
    for a, b in combinations(residues, 2):
        claims += [(a - b, eq(a, b)), (a + b, eq(a + b, 0) | eq(a + b, MODULUS))]
    for total, claim in claims:
        if (arms := _Cancellation(model).where_zero(total)) is not FALSE:
            yield ~arms | claim
