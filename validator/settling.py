"""Takes out of a frame's offsets the choices and limits that the rest of a condition settles.

Where bytes move by an amount that varies, an NF and its spec reach each place through resizes that
cannot fail and slices that always fit. Without those, the two places are mostly one term.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from vigil.validator.conjuncts import leaves_of
from vigil.validator.errors import UndecidedError
from vigil.validator.models import Model, rebuild, subterms
from vigil.validator.obligations import Comparison
from vigil.validator.tables import is_table_read
from vigil.validator.terms import Term, all_of, clamp, within

_OF_OFFSETS = ("sum", "ite", "clamp")
_ANY_RANGE = (*_OF_OFFSETS, "le", "eq", "apply")  # the others may rest on their arguments' bounds


def varying_in(condition: Term, comparisons: Sequence[Comparison]) -> set[Term]:
    """The terms that depend on which byte is compared."""
    found = {comparison.witness for comparison in comparisons}
    for term in subterms([condition]):
        if not found.isdisjoint(term.args):
            found.add(term)
    return found


def moves_bytes(condition: Term, comparisons: Sequence[Comparison]) -> bool:
    """Whether a compared byte comes from an input at a distance that varies."""
    reads = (t for t in varying_in(condition, comparisons) if t.op == "apply" and len(t.args) == 1)
    return any(read.args[0].op == "sum" and len(read.args[0].args) > 1 for read in reads)


def _offsets(varying: Iterable[Term]) -> set[Term]:
    """The sums, choices and limits that these terms are made of."""
    found, pending = set[Term](), list(varying)
    while pending:
        if (term := pending.pop()) not in found:
            found.add(term)
            pending += (arg for arg in term.args if arg.op in _OF_OFFSETS)
    return found


def rebuilt(term: Term, args: tuple[Term, ...]) -> Term:
    """On arguments that have the old ones' values, though they may have other bounds."""
    if term.op not in _ANY_RANGE or is_table_read(term):
        args = tuple(clamp(new, old.lo, old.hi) for new, old in zip(args, term.args, strict=True))
    elif term.op == "ite":
        args = (clamp(args[0], 0, 1), *args[1:])
    return term if args == term.args else rebuild(term, args)


class _Settling:
    """Each term that it gives has the same value wherever the context holds."""

    def __init__(self, context: Term, example: Callable[[Term], Model | None], asks: set[Term]):
        self._context, self._example, self._asks = context, example, asks
        self._models: list[Model] = []
        self._done: dict[Term, Term] = {}

    def _always(self, claim: Term) -> bool:
        if claim.is_const or not all(model(claim) for model in self._models):
            return claim.lo == 1
        with suppress(UndecidedError):
            if (model := self._example(self._context & ~claim)) is None:
                return True
            self._models.append(model)
        return False

    def _settled(self, term: Term, args: tuple[Term, ...]) -> Term:
        if term in self._asks and term.op == "ite":
            for claim, arm in ((term.args[0], args[1]), (~term.args[0], args[2])):
                if self._always(claim):
                    return arm
        is_limit = term in self._asks and term.op == "clamp"
        if is_limit and self._always(within(args[0], *term.param)):
            return args[0]
        return rebuilt(term, args)

    def __call__(self, root: Term) -> Term:
        done = self._done
        for term in subterms([root], done):
            done[term] = self._settled(term, tuple([done[arg] for arg in term.args]))
        return done[root]


def settled(
    condition: Term, comparisons: Sequence[Comparison], example: Callable[[Term], Model | None]
) -> tuple[Term, Sequence[Comparison]]:
    """The same in every model. `example` gives None only for what certainly has none."""
    varying = varying_in(condition, comparisons)
    parts = leaves_of(condition)
    context = all_of(part for part in parts if part not in varying)
    asks = {t for t in _offsets(varying) if t.op in ("ite", "clamp") and t.args[0] not in varying}
    settle = _Settling(context, example, asks)
    rest = all_of(settle(part) for part in parts if part in varying)
    return context & rest, [comparison.after(settle) for comparison in comparisons]
