"""Walks through a packet, in which each length that is read leads to the next, as in a DNS name.

Written out, each place is a sum of all the lengths before it, and all that follows the walk holds
the whole of it. Here each place is an unknown, and so is what a walk ends with. That only adds
models: any real one gives these unknowns the values of the terms that they stand for.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

from vigil.validator.interface import FRAME_BYTE
from vigil.validator.models import Substitution, as_they_are, rebuild, subterms, with_args
from vigil.validator.settling import rebuilt
from vigil.validator.terms import (
    FALSE,
    Term,
    addends,
    all_of,
    eq,
    ite,
    leaves,
    linear,
    total,
    unknown,
)

LONG, _FEW = 12, (1, 3, 6)  # hops


@lru_cache(1 << 14)
def _is_read(term: Term) -> bool:
    """Of one byte. Where a spec has two kinds of header, it may be from any of a few places."""
    if term.op == "ite":
        return bool(arms := leaves(term)) and all(map(_is_read, arms))
    return term.op == "apply" and term.param == FRAME_BYTE


@lru_cache(1 << 14)
def _leading_to(term: Term) -> tuple[Term, ...]:
    """The reads that are added up in a sum, or in a read's place."""
    if term.op == "ite":
        return tuple(dict.fromkeys(it for arm in leaves(term) for it in _leading_to(arm)))
    atoms = [atom for _, atom in addends(term.args[0] if term.op == "apply" else term)[0]]
    inner = [it for atom in atoms if atom.op == "sum" for it in _leading_to(atom)]
    return *inner, *filter(_is_read, atoms)


def hops_in(terms: list[Term]) -> dict[Term, int]:
    """Each read of a long walk, with how many come before it. The terms come arguments first."""
    before = {term: _leading_to(term) for term in terms if _is_read(term)}
    last = [term for term, earlier in before.items() if len(earlier) >= LONG]
    found = {*last, *(it for term in last for it in before[term])}
    return {term: len(set(before[term])) for term in before if term in found}


def _address(read: Term) -> Term:
    if read.op == "apply":
        return read.args[0]
    yes, no = map(_address, read.args[1:])
    common = linear(pair for pair in addends(yes)[0] if pair in addends(no)[0])
    common += addends(no)[1]
    return common + ite(read.args[0], yes - common, no - common)


def walks_far(condition: Term) -> bool:
    return condition.nesting >= LONG and bool(hops_in(subterms([condition])))


def with_few_hops(condition: Term) -> Iterator[tuple[Substitution, Term]]:
    """Each takes the later lengths to be 0. With it comes that the first of those is."""
    hops = hops_in(subterms([condition]))
    for most in _FEW:
        (cut := Substitution({})).fix({it: FALSE for it, before in hops.items() if before >= most})
        last = (it for it, before in hops.items() if before == most and it.op == "apply")
        yield cut, all_of(eq(FRAME_BYTE(cut(it.args[0])), 0) for it in last)


class Places:
    """The unknowns for places, which all rewritings share."""

    def __init__(self) -> None:
        self.order: dict[Term, int] = {}  # of the lengths and places, in their walks
        self._parts: dict[Term, tuple[Term, Term]] = {}  # of each: a place, and a length
        self._after: dict[Term, Term] = {}

    def after(self, place: Term, length: Term) -> Term:
        if (whole := place + length) not in self._after:
            name = self._after[whole] = unknown(f"place #{whole.serial}", whole.lo, whole.hi)
            self.order[name], self._parts[name] = self.order[length], (place, length)
        return self._after[whole]

    def _under(self, condition: Term) -> list[Term]:
        seen, pending = set[Term](), [condition]
        while pending:
            seen.update(new := subterms(pending, seen))
            pending = [part for it in new for part in self._parts.get(it, ())]
        return [place for place in self._parts if place in seen]

    def meant(self, condition: Term) -> Term:
        """That each of its places is what it stands for."""
        return all_of(eq(it, total(self._parts[it])) for it in self._under(condition))

    def advancing(self, condition: Term) -> Term:
        """What follows from that, and needs no adder: lengths that are not 0 add up to many."""

        def advances(name: Term) -> Term:
            (place, length), count = self._parts[name], self.order[name]
            return (place < count) | eq(length, 0) | (name > count)

        return all_of(map(advances, self._under(condition)))

    def split(self, term: Term) -> tuple[int, Term, Term]:
        """The term as factor * place + rest."""
        every, constant = addends(term)
        pairs = [pair for pair in every if pair[1] in self.order]
        if not pairs or any(factor != pairs[0][0] for factor, _ in pairs):
            return 1, FALSE, term
        place, *lengths = sorted((atom for _, atom in pairs), key=self.order.__getitem__)
        for length in lengths:
            place = self.after(place, length)
        return pairs[0][0], place, linear((it for it in every if it[1] not in self.order), constant)


class Rewriting:
    """Puts in the unknowns for places. `shift` may change what is added to one."""

    def __init__(self, places: Places, shift: Callable[[Term], Term] = lambda it: it) -> None:
        self.places, self._shift = places, shift
        self._done: dict[Term, Term] = {}

    def _joined(self, term: Term, is_address: bool = False) -> Term:
        factor, place, rest = self.places.split(term)
        if place is FALSE and not is_address:
            return term
        sign = 1 if factor > 0 else -1
        return factor * place + sign * self._shift(sign * rest)

    def _one_test(self, term: Term) -> Term:
        """A choice between one test of two lengths, as that test of one."""
        if term.op != "ite" or (test := term.args[1]).op not in ("le", "eq"):
            return term
        other, order = term.args[2], self.places.order
        reads = [
            arm.args[0] for arm in (test, other) if (arm.op, arm.param) == (test.op, test.param)
        ]
        if len(reads) != 2 or not all(it in order and _is_read(it) for it in reads):
            return term
        return rebuild(test, (self._length(ite(term.args[0], *reads), order[reads[0]]),))

    def _length(self, read: Term, before: int) -> Term:
        length = FRAME_BYTE(self._joined(_address(read), is_address=True))
        self.places.order.setdefault(length, before)
        return length

    def __call__(self, root: Term) -> Term:
        done = self._done
        done |= as_they_are(root)
        hops = hops_in(terms := subterms([root], done))
        for term in terms:
            args = tuple([done[arg] for arg in term.args])
            # A shift may loosen the bounds that a quotient's operands must have.
            new = rebuilt(term, args) if term.op in ("div", "rem") else with_args(term, args)
            if term in hops and _is_read(new):
                new = self._length(new, hops[term])
            done[term] = self._joined(new) if new.op == "sum" else self._one_test(new)
        return done[root]
