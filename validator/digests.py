"""Functions of a string of bytes, such as a MAC. A proof knows only that they are functions.

A digest's last two arguments are the string's length, and its byte at `PLACE`. That unknown is
bound there: the term stands for the whole string. No solver takes such a term, so each becomes an
unknown number, and two are equal unless their arguments differ somewhere.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from vigil.validator.buffers import Buffer
from vigil.validator.interface import FRAME_BYTE, MESSAGE_BYTE
from vigil.validator.keystreams import with_real_keystream
from vigil.validator.models import PLACE, Digest, Model, replacing, subterms, uses_of, with_args
from vigil.validator.places import by_places
from vigil.validator.terms import TRUE, Function, Term, all_equal, all_of, eq, node, unknown

_SHORT, _SHORTEST_TAG = 128, 4


def digest(function: Digest, numbers: Sequence[Term], data: Buffer, length: Term) -> Term:
    if length.lo < 0 or length.hi > PLACE.hi + 1:
        raise ValueError("a digest's length is out of range")
    args = (*numbers, length, data.read(PLACE))
    return node("digest", args, function, function.lo, function.hi)


def digests_in(roots: Sequence[Term]) -> list[Term]:
    return uses_of(roots, "digest")


class Naming:
    """Puts an unknown for each digest. With `congruences`, that keeps just the same models."""

    def __init__(self) -> None:
        self._done: dict[Term, Term] = {}
        self._named: dict[Term, Term] = {}  # each unknown's digest, which holds no other

    def __call__(self, root: Term) -> Term:
        if not digests_in([root]):
            return root
        done = self._done
        for term in subterms([root], done):
            done[term] = plain = with_args(term, tuple([done[arg] for arg in term.args]))
            if term.op == "digest":
                done[term] = unknown(f"{term.param.name} #{plain.serial}", term.lo, term.hi)
                self._named[done[term]] = plain
        return done[root]

    def congruences(self) -> Iterator[Term]:
        for (a, first), (b, second) in combinations(self._named.items(), 2):
            alike = first.param == second.param
            same = all_equal(first.args[:-1], second.args[:-1]) if alike else ~TRUE
            if not same.is_const or same is TRUE:
                length = first.args[-2]
                apart = unknown(f"where {a.param.name} and {b.param.name} differ", 0, length.hi)
                at = replacing({PLACE: apart})
                agree = by_places(eq(at(first.args[-1]), at(second.args[-1])), apart)
                yield ~(same & ((apart >= length) | agree)) | eq(a, b)

    def short(self) -> Term:
        """Long strings are slow to evaluate, and hard to read."""
        lengths = (term.args[-2] for term in self._named.values())
        return all_of(length <= max(_SHORT, length.lo) for length in lengths)

    def explained(self, model: Model) -> Model:
        """A model of the congruences, in which each digest has the value of its unknown."""

        def rule(function: Digest) -> Callable[..., int]:
            def value(*args: int | bytes) -> int:
                for name, term in self._named.items():
                    *numbers, length = map(model, term.args[:-1])
                    alike = term.param == function and numbers == list(args[:-1])
                    if alike and length == len(bytes(args[-1])) and model.string(term) == args[-1]:
                        return model(name)
                return function.compute(*args)

            return value

        rules = {term.param: rule(term.param) for term in self._named.values()}
        return Model(model.points, model.rules | rules) if rules else model


def _copies(model: Model, value: bytes) -> Iterator[tuple[Function, int]]:
    """Where an input holds these bytes, the last place first."""
    for function in (FRAME_BYTE, MESSAGE_BYTE):
        cells = model.points.get(function, {})
        for (start,) in sorted(cells, reverse=True):
            if all(cells.get((start + at,), 0) == byte for at, byte in enumerate(value)):
                yield function, start


def _patched(model: Model, function: Function, start: int, value: bytes) -> Model:
    return model.with_cells({(function, at): byte for at, byte in enumerate(value, start)})


def _with_real_tags(model: Model, real: Model, terms: Sequence[Term]) -> Iterator[Model]:
    yield real
    for term in terms:
        size = (term.hi.bit_length() + 7) // 8
        made_up, true = (each(term).to_bytes(size) for each in (model, real))
        for cut in range(size, _SHORTEST_TAG - 1, -1):  # a frame may hold only its start
            places = [*_copies(model, made_up[:cut])][:20]
            yield from (_patched(real, *place, true[:cut]) for place in places)


def with_real_values(model: Model, condition: Term) -> Model:
    """A model of the condition with real digests and keystreams, if mending the input gives one."""
    terms = digests_in([condition])
    rules = {f: rule for f, rule in model.rules.items() if not (terms and isinstance(f, Digest))}
    starts = with_real_keystream(model, Model(model.points, rules), condition)
    trials = (trial for real in starts for trial in _with_real_tags(model, real, terms))
    return next((trial for trial in trials if trial(condition)), model)
