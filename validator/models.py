"""Walking terms: their value under a model, and substitution."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter, mul

from vigil.validator import bits
from vigil.validator.terms import (
    RARE,
    Function,
    Term,
    aside,
    clamp,
    const,
    eq,
    ite,
    linear,
    node,
    quotient,
    remainder,
    unknown,
)

Definitions = Mapping[Function, Callable[..., Term]]
Points = Mapping[Function, Mapping[tuple[int, ...], int]]
_SERIAL = attrgetter("serial")
PLACE = unknown("a place in a digest's string", 0, 65535)


@dataclass(frozen=True)
class Digest(Function):
    """A function of some numbers and a string of bytes. digests.py says how a term holds one."""

    compute: Callable[..., int]


def subterms(roots: Iterable[Term], skip: Container[Term] = ()) -> list[Term]:
    """All that the roots contain, arguments first. It does not look inside those to skip."""
    found = [root for root in set(roots) if root not in skip]
    seen = set(found)
    for term in found:
        for arg in term.args:
            if arg not in seen and arg not in skip:
                seen.add(arg)
                found.append(arg)  # the loop goes on to it
    found.sort(key=_SERIAL)
    return found


def uses_of(roots: Iterable[Term], *operators: str) -> list[Term]:
    """The subterms with these rare operators, arguments first."""
    wanted = sum(RARE[op] for op in set(operators))
    found = [root for root in set(roots) if root.rare & wanted]
    seen = set(found)
    for term in found:
        for arg in term.args:
            if arg.rare & wanted and arg not in seen:
                seen.add(arg)
                found.append(arg)
    return sorted([term for term in found if term.op in operators], key=_SERIAL)


def as_they_are(root: Term) -> dict[Term, Term]:
    """What a rewriting leaves whole: a digest's place is bound, and an aside is seldom needed."""
    return {term: term for term in uses_of([root], "aside", "digest")}


def reasons(
    root: Term, value: Callable[[Term], int], whole: Callable[[Term], bool] = lambda _: False
) -> list[Term]:
    """The subterms that make the root's value what it is, arguments first."""
    seen, pending = set(), [root]
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        args = term.args
        if term.op == "ite":
            pending += args[0], args[1 if value(args[0]) else 2]
        elif term.op == "and" and not value(term):
            a, b = args
            pending.append(b if value(a) or (b in seen and not value(b)) else a)
        elif not whole(term):
            pending += args
    return sorted(seen, key=_SERIAL)


def applications(roots: Iterable[Term]) -> dict[Function, list[Term]]:
    """The uses of each unknown."""
    found: dict[Function, list[Term]] = {}
    for term in sorted(set[Term]().union(*map(_unknowns, roots)), key=_SERIAL):
        found.setdefault(term.param, []).append(term)
    return found


@lru_cache(64)
def _unknowns(root: Term) -> frozenset[Term]:
    large = {term for term in uses_of([root], "aside") if term is not root}
    own = frozenset([term for term in subterms([root], large) if term.op == "apply"])
    return own.union(*map(_unknowns, large))


class Model:
    """A value for every unknown: by a rule, from a list of points, or else the one nearest 0."""

    def __init__(
        self,
        points: Points | None = None,
        rules: Mapping[Function, Callable[..., int]] | None = None,
    ) -> None:
        self.points, self.rules = dict(points or {}), dict(rules or {})
        self._values: dict[Term, int] = {}
        self._strings: dict[Term, bytes] = {}

    def __call__(self, term: Term) -> int:
        if term.is_const:
            return term.lo
        values = self._values
        pending = [term]
        while pending:  # it looks only into the arms that it needs
            top = pending[-1]
            if top in values:
                pending.pop()
                continue
            op, args = top.op, top.args
            if op in ("and", "ite", "not"):
                if (first := values.get(args[0])) is None:
                    pending.append(args[0])
                elif op == "not":
                    values[top] = 1 - first
                elif op == "and" and not first:
                    values[top] = 0
                elif (arm := args[1 if first else 2]) in values:
                    values[top] = values[arm]
                else:
                    pending.append(arm)
            else:
                known = []
                for arg in args:
                    if (value := values.get(arg)) is None:
                        pending.append(arg)
                    else:
                        known.append(value)
                if len(known) == len(args):
                    values[top] = self._apply(top, known)
                    pending.pop()
        return values[term]

    def with_values(self, values: Mapping[Term, int]) -> "Model":
        """The same model, but for these unknown numbers."""
        points = dict(self.points)
        points.update((t.param, {(): value}) for t, value in values.items() if not t.is_const)
        return Model(points, self.rules)

    def with_cells(self, cells: Mapping[tuple[Function, int], int]) -> "Model":
        """The same model, but for these functions of one number at these places."""
        points = {function: dict(own) for function, own in self.points.items()}
        for (function, at), value in cells.items():
            points.setdefault(function, {})[at,] = value
        return Model(points, self.rules)

    def function_of(self, variables: Sequence[Term], root: Term) -> Callable[..., int]:
        """The term's value as these unknown numbers vary. Its digests must not vary."""
        varying, steps = set(variables), []
        for term in subterms([root]):
            if not varying.isdisjoint(term.args) and term.op != "digest":
                varying.add(term)
                steps.append(term)
        used = (root, *(arg for step in steps for arg in step.args))
        values = {term: self(term) for term in used if term not in varying}

        def value(*numbers: int) -> int:
            values.update(zip(variables, numbers, strict=True))
            for step in steps:
                values[step] = self._apply(step, [values[arg] for arg in step.args])
            return values[root]

        return value

    def string(self, digest: Term) -> bytes:
        """The bytes that a digest is of."""
        if digest not in self._strings:
            length, byte = digest.args[-2:]
            cell = self.function_of([PLACE], byte)
            self._strings[digest] = bytes(map(cell, range(self(length))))
        return self._strings[digest]

    def with_definitions(self, definitions: Definitions) -> "Model":
        """The same model, where these unknowns stand for terms over the others."""

        def rule(define: Callable[..., Term]) -> Callable[..., int]:
            return lambda *args: self(define(*map(const, args)))

        return Model(self.points, self.rules | {f: rule(d) for f, d in definitions.items()})

    def _apply(self, term: Term, args: list[int]) -> int:
        param = term.param
        match term.op:
            case "sum":
                return int(sum(map(mul, param[0], args), param[1]))
            case "eq":
                return int(args[0] == param)
            case "apply":
                if self.rules and param in self.rules:
                    return self.rules[param](*args)
                value = self.points.get(param, {}).get(tuple(args))
                return min(max(0, term.lo), term.hi) if value is None else value
            case "le":
                return int(args[0] <= param)
            case "const":
                return term.lo
            case "digest":
                return int(self.rules.get(param, param.compute)(*args[:-2], self.string(term)))
            case "aside":
                return args[0]
            case "not":
                return 1 - args[0]
            case "and":
                return args[0] & args[1]
            case "ite":
                return args[1] if args[0] else args[2]
            case "mul":
                return args[0] * args[1]
            case "div":
                return args[0] // args[1]
            case "rem":
                return args[0] % args[1]
            case "clamp":
                return int(min(max(args[0], param[0]), param[1]))
            case "bits":
                return int(args[0] >> param[0] & bits.ones(param[1]))
            case "concat":
                value = 0
                for part, width in zip(reversed(args), reversed(param), strict=True):
                    value = value << width | part
                return value
        return int(bits.BITWISE[term.op](*args))


class Substitution:
    """Replaces unknowns by terms, all at once. Each term must stay in its unknown's range."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self._done: dict[Term, Term] = {}

    def fix(self, results: Mapping[Term, Term]) -> None:
        """Replaces these whole terms too."""
        self._done.update(results)

    def __call__(self, root: Term) -> Term:
        done = self._done
        for term in subterms([root], done):
            args = tuple([done[arg] for arg in term.args])
            if term.op == "digest" and done.get(PLACE, PLACE) is not PLACE:
                raise ValueError("a digest's place is bound, and cannot be replaced")
            if term.op == "apply" and term.param in self.definitions:
                result = self.definitions[term.param](*args)
            else:
                result = term if args == term.args else rebuild(term, args)
            # The term's users were built on its bounds, and a new shape may show looser ones.
            done[term] = term if result is term else clamp(result, term.lo, term.hi)
        return done[root]


def replacing(values: Mapping[Term, Term]) -> Substitution:
    """A substitution for unknown numbers."""

    def constantly(value: Term) -> Callable[[], Term]:
        return lambda: value

    return Substitution({t.param: constantly(v) for t, v in values.items() if not t.is_const})


def with_args(term: Term, args: tuple[Term, ...]) -> Term:
    """The term's users were built on its bounds, so they are kept where a new shape hides them."""
    return term if args == term.args else clamp(rebuild(term, args), term.lo, term.hi)


def rebuild(term: Term, args: tuple[Term, ...]) -> Term:
    param = term.param
    match term.op:
        case "and":
            return args[0] & args[1]
        case "not":
            return ~args[0]
        case "apply":
            function: Function = param
            return function(*args)
        case "digest":
            return node("digest", args, param, term.lo, term.hi)
        case "sum":
            return linear(zip(param[0], args, strict=True), param[1])
        case "le":
            return args[0] <= const(param)
        case "eq":
            return eq(args[0], param)
        case "aside":
            return aside(args[0])
        case "ite":
            return ite(*args)
        case "mul":
            return args[0] * args[1]
        case "div":
            return quotient(*args)
        case "rem":
            return remainder(*args)
        case "clamp":
            return clamp(args[0], *param)
        case "bits":
            return bits.bits(args[0], *param)
        case "concat":
            return bits.concat(zip(args, param, strict=True))
    return bits.bitwise(term.op, *args)


def specialise(term: Term, model: Model, variables: Iterable[Term]) -> Term:
    """The term with all but these unknown numbers at their values in the model."""
    open_terms = set(variables)
    done: dict[Term, Term] = {}
    for part in subterms([term]):
        if part in open_terms:
            done[part] = part
        elif open_terms.isdisjoint(part.args):
            done[part] = const(model(part))
        else:
            open_terms.add(part)
            done[part] = rebuild(part, tuple(done[arg] for arg in part.args))
    return done[term]


def without(root: Term, operators: Container[str]) -> Term:
    """The term with a new unknown for each use of these operators. That only adds models."""
    done: dict[Term, Term] = {}
    for term in subterms([root]):
        args = tuple(done[arg] for arg in term.args)
        if term.op in operators:
            done[term] = Function(f"opaque #{term.serial}", term.lo, term.hi)()
        else:
            done[term] = with_args(term, args)
    return done[root]
