"""Makes one term of any two that the rest of a condition shows to be equal.

An NF and its spec often reach one value by different ways, and then hash it, multiply it or add it
up. A solver must push their equality through all that follows, bit by bit. Merged, all that follows
is one term too. Examples only suggest the pairs: each is proved before it is used.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from random import Random

from vigil.validator.bits import ones
from vigil.validator.conjuncts import leaves_of
from vigil.validator.errors import UndecidedError
from vigil.validator.models import Model, as_they_are, subterms
from vigil.validator.obligations import Comparison
from vigil.validator.settling import rebuilt, varying_in
from vigil.validator.tables import is_table_read
from vigil.validator.terms import FALSE, TRUE, Term, all_equal, all_of, clamp, within

Example = Callable[[Term], Model | None]
_FILLINGS, _WORD = 3, 16  # the latter in bits
_BY_OPERANDS = ("apply", "mul", "div", "rem", "le", "eq")
_BY_VALUE = ("ite", "clamp", "bits", "concat", "apply")


class _Filled(Model):
    """Another model, with random values where it has none. Its tables may have to stay empty."""

    def __init__(self, model: Model, seed: int) -> None:
        self._filled = {function: dict(points) for function, points in model.points.items()}
        super().__init__(self._filled)
        self._random = Random(seed)

    def _apply(self, term: Term, args: list[int]) -> int:
        if term.op != "apply" or (is_table_read(term) and ".value" not in term.param.name):
            return super()._apply(term, args)
        points = self._filled.setdefault(term.param, {})
        return points.setdefault(tuple(args), self._random.randint(term.lo, term.hi))


def _operands(term: Term) -> tuple[Term, ...]:
    return (term.args[0] - term.param,) if term.op in ("le", "eq") else term.args


def _shortcuts(term: Term) -> Iterable[tuple[Term, Term]]:
    """Each of its arguments that it may come down to, after when it does."""
    first = term.args[0] if term.args else term
    if term.op == "ite":
        return (first, term.args[1]), (~first, term.args[2])
    if term.op == "clamp":
        return [(within(first, *term.param), first)]
    if term.op == "bits" and term.param[0] == 0 and term.param[1] >= _WORD:
        return [(within(first, 0, ones(term.param[1])), first)]
    return ()


class _Merging:
    """Each term that it gives has the same value wherever the context, and all it is told, hold."""

    def __init__(self, context: Term, example: Example, first: Model, kept: Container[Term]):
        self._context, self._told, self._example, self._kept = context, TRUE, example, kept
        self._models: list[Model] = [_Filled(first, seed) for seed in range(_FILLINGS)]
        self._done: dict[Term, Term] = {}
        self._twins: dict[Term, Term] = {}
        self._alike: dict[object, list[Term]] = {}  # by their values in the first models
        self._answers: dict[Term, bool] = {TRUE: True}

    def tell(self, fact: Term) -> None:
        self._told &= fact

    def _always(self, claim: Term) -> bool:
        if claim not in self._answers:
            self._answers[claim] = False
            if all(model(claim) for model in reversed(self._models)):
                context = self._context & self._told if claim.rare else self._context
                with suppress(UndecidedError):
                    if (model := self._example(context & ~claim)) is None:
                        self._answers[claim] = True
                    else:
                        self._models.append(_Filled(model, len(self._models)))
        return self._answers[claim]

    def _are_equal(self, mine: Sequence[Term], theirs: Sequence[Term]) -> bool:
        """Most pairs differ in a model, which is quicker to see than to build their equality."""
        pairs = list(zip(mine, theirs, strict=True))
        agree = (model(a) == model(b) for model in self._models[_FILLINGS:] for a, b in pairs)
        return all(agree) and self._always(all_equal(mine, theirs))

    def _like(self, kind: object, terms: Sequence[Term]) -> list[Term]:
        values = (model(term) for model in self._models[:_FILLINGS] for term in terms)
        return self._alike.setdefault((kind, *values), [])

    def _twin(self, term: Term) -> Term:
        for claim, argument in _shortcuts(term):
            if self._always(claim):
                return argument
        groups = []
        if term.op in _BY_OPERANDS and term.args:
            own = _operands(term)
            groups.append(self._like(term.param if term.op == "apply" else term.op, own))
            for other in groups[-1]:
                if self._are_equal(own, _operands(other)):
                    return other
        if term.op in _BY_VALUE and term.hi - term.lo > 1:
            groups.append(self._like(None, [term]))
            for other in groups[-1]:
                if self._are_equal([term], [other]):
                    return other
        for group in groups:
            group.append(term)
        return term

    def _merged(self, term: Term) -> Term:
        if term.op == "not":
            return ~self._merged(term.args[0])
        if term not in self._twins:
            twin = term if term.is_const else self._twin(term)
            self._twins[term] = clamp(twin, 0, 1) if (term.lo, term.hi) == (0, 1) else twin
        return self._twins[term]

    def __call__(self, root: Term, further: bool = True) -> Term:
        """Unless it is to go `further`, it makes only the merges that it has made before."""
        done = self._done
        done |= as_they_are(root)
        for term in subterms([root], done):
            new = rebuilt(term, tuple([done[arg] for arg in term.args]))
            done[term] = self._merged(new) if further and term not in self._kept else new
        return done[root]


def merged(
    condition: Term, comparisons: Sequence[Comparison], example: Example
) -> tuple[Term, Sequence[Comparison]]:
    """It holds wherever the condition does. `example` gives None only for what certainly has none.

    It may have more models, as it no longer says that the merged terms are equal.
    """
    varying, parts = varying_in(condition, comparisons), leaves_of(condition)
    context = all_of(part for part in parts if part not in varying and not part.rare)
    if (first := example(context)) is None:
        return FALSE, ()
    merge, rest = _Merging(context, example, first, varying), TRUE
    for part in (part for part in parts if part in varying or part.rare):
        rest &= merge(part)
        if part not in varying:
            merge.tell(merge(part))
    return context & rest, [each.after(lambda it: merge(it, False)) for each in comparisons]
