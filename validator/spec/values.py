"""The values of the spec language, and how those of two branches become one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from vigil.validator.errors import InputError
from vigil.validator.models import Model
from vigil.validator.spec.run import Run
from vigil.validator.terms import FALSE, TRUE, Term, any_of, const, eq, ite, nonzero, total, within

_MOST_ALTERNATIVES = 256
_MAKE_ANOTHER = "make a new value; a tuple with named fields has _replace(field=...)"


class NoFieldError(InputError):
    """A value lacks a field, which another that the same name may stand for could have."""


class Object:
    """A value that is not a plain number. By default each operation is an error."""

    noun: str

    def _cannot(self, run: Run, what: str, remedy: str) -> InputError:
        return run.error(f"{self.noun} {what}", remedy)

    def as_it_is(self) -> Value:
        """For showing later, whatever is assigned meanwhile."""
        return self

    def field_names(self) -> Iterable[str]:
        return ()

    def attribute(self, run: Run, name: str) -> Value:
        remedy = suggest(name, self.field_names()) or "use the value as a whole"
        raise NoFieldError(f"{self.noun} has no field `{name}`", run.where, remedy)

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        raise self._cannot(run, "cannot be changed", _MAKE_ANOTHER)

    def item(self, run: Run, index: Value) -> Value:
        raise self._cannot(run, "cannot be indexed", "index a tuple, a table or bytes")

    def set_item(self, run: Run, index: Value, value: Value) -> None:
        raise self._cannot(run, "cannot be changed", _MAKE_ANOTHER)

    def delete_item(self, run: Run, index: Value) -> None:
        raise self._cannot(run, "is not a table", "write del table[key]")

    def call(self, run: Run, args: Sequence[Value], named: dict[str, Value]) -> Value:
        raise self._cannot(run, "cannot be called", "remove the brackets after it")

    def items(self, run: Run) -> Iterator[tuple[Term, Value]]:
        """Each possible element, and when it is one."""
        raise self._cannot(run, "cannot be looped over", "give a range, a tuple or bytes")

    def contains(self, run: Run, element: Value) -> Term:
        found = []
        for when, item in self.items(run):
            with run.under(when):
                found.append(when & equal(run, element, item))
        return any_of(found)

    def length(self, run: Run) -> Term:
        raise self._cannot(run, "has no length", "measure a tuple, a table or bytes")

    def truth(self, run: Run) -> Term:
        raise self._cannot(
            run, "is neither true nor false", "call it, or compare it with something"
        )

    def absent(self, run: Run) -> Term:
        """The answer to `is None`."""
        return const(self is NONE)

    def number(self, run: Run) -> Term:
        raise self._cannot(run, "is not a number", "give a number, or one of its fields")

    def settled(self, run: Run) -> Value:
        """What it is compared and stored as."""
        return self

    def equals(self, run: Run, other: Value) -> Term | None:
        """None, if it does not know how to compare with the other."""
        return None

    def merged(self, condition: Term, other: Value) -> Value | None:
        """One value for "this if the condition holds, else the other", if there is one."""
        return None

    def show(self, model: Model) -> str | None:
        return None


Value = Term | Object


def suggest(name: str, known: Iterable[str]) -> str:
    by_lower = {candidate.lower(): candidate for candidate in known}
    if close := get_close_matches(name.lower(), by_lower, 1):
        return f"did you mean `{by_lower[close[0]]}`?"
    return f"there is: {', '.join(by_lower.values())}" if 0 < len(by_lower) < 30 else ""


class _Number(Object):
    noun = "a number"


def as_object(value: Value) -> Object:
    return _Number() if isinstance(value, Term) else value


@dataclass(eq=False)
class Keyword(Object):
    noun: str

    def truth(self, run: Run) -> Term:
        return FALSE if self is NONE else super().truth(run)

    def equals(self, run: Run, other: Value) -> Term | None:
        comparable = isinstance(other, Keyword | Record | Term) and FREE not in (self, other)
        return const(self is other) if comparable else None

    def show(self, model: Model) -> str:
        return self.noun


NONE, FREE, DROP, BROADCAST = map(Keyword, ("None", "`...`", "DROP", "BROADCAST"))
UNSET = Keyword("a name that is not set")


@dataclass(eq=False)
class Text(Object):
    text: str
    noun = "a string"


@dataclass(eq=False)
class Builtin(Object):
    """A function of the language itself."""

    noun: str
    body: Callable[..., Value]
    arity: tuple[int, int]
    takes_names: bool = False

    def call(self, run: Run, args: Sequence[Value], named: dict[str, Value]) -> Value:
        fewest, most = self.arity
        if not fewest <= len(args) <= most or (named and not self.takes_names):
            count = str(fewest) if fewest == most else f"{fewest} to {most}"
            raise run.error(
                f"{self.noun} takes {count} plain argument{'s' * (most != 1)}",
                "give just those, without names",
            )
        return self.body(run, *args, named) if self.takes_names else self.body(run, *args)


@dataclass(eq=False)
class Record(Object):
    """A tuple or list, perhaps with named fields."""

    values: tuple[Value, ...]
    names: tuple[str, ...] = ()
    noun = "a tuple"

    def field_names(self) -> Iterable[str]:
        return self.names

    def in_order_of(self, names: tuple[str, ...]) -> tuple[Value, ...]:
        """By name when both sides have the same names, and otherwise by position."""
        if self.names and set(names) == set(self.names):
            return tuple(self.values[self.names.index(name)] for name in names)
        return self.values

    def attribute(self, run: Run, name: str) -> Value:
        if name == "_replace" and self.names:
            return Builtin("_replace", self._replace, (0, 0), takes_names=True)
        if name in self.names:
            return self.values[self.names.index(name)]
        return super().attribute(run, name)

    def _replace(self, run: Run, named: dict[str, Value]) -> Value:
        for name in named:
            self.attribute(run, name)
        pairs = zip(self.names, self.values, strict=False)
        return Record(tuple(named.get(name, value) for name, value in pairs), self.names)

    def item(self, run: Run, index: Value) -> Value:
        if isinstance(index, Slice):
            ends = (None if e is None else constant(run, e, "a tuple's slice") for e in index.ends)
            return Record(self.values[slice(*ends)])
        at, size = number(run, index), len(self.values)
        if size == 0:
            raise run.error("an empty tuple cannot be indexed", "test its length first")
        run.require(within(at, -size, size - 1), "the spec indexes past the end of a tuple")
        found = self.values[-1]
        for place in range(max(at.lo, -size), min(at.hi + 1, size)):
            found = merge(eq(at, place), self.values[place], found)
        return found

    def items(self, run: Run) -> Iterator[tuple[Term, Value]]:
        return ((TRUE, value) for value in self.values)

    def length(self, run: Run) -> Term:
        return const(len(self.values))

    def truth(self, run: Run) -> Term:
        return const(bool(self.values))

    def equals(self, run: Run, other: Value) -> Term | None:
        if not isinstance(other, Record):
            return None
        if len(other.values) != len(self.values):
            raise run.error(
                f"tuples of {len(self.values)} and {len(other.values)} are compared",
                "give both the same parts",
            )
        same = TRUE
        for mine, theirs in zip(self.values, other.in_order_of(self.names), strict=True):
            same &= equal(run, mine, theirs)
        return same

    def merged(self, condition: Term, other: Value) -> Value | None:
        if type(other) is not Record or (other.names, len(other.values)) != (
            self.names,
            len(self.values),
        ):
            return None
        pairs = zip(self.values, other.values, strict=True)
        return Record(tuple(merge(condition, a, b) for a, b in pairs), self.names)

    def show(self, model: Model) -> str:
        labels = [f"{name}=" for name in self.names] or [""] * len(self.values)
        parts = (f"{k}{show(model, v) or '?'}" for k, v in zip(labels, self.values, strict=True))
        return f"({', '.join(parts)})"


@dataclass(eq=False)
class Collection(Object):
    """A list whose elements may each be there or not, or a set."""

    elements: Sequence[tuple[Term, Value]]
    is_set: bool = False
    noun = "a set or filtered list"

    def items(self, run: Run) -> Iterator[tuple[Term, Value]]:
        for at, (when, value) in enumerate(self.elements):
            earlier = Collection(self.elements[:at] if self.is_set else ())
            yield when & ~earlier.contains(run, value), value

    def contains(self, run: Run, element: Value) -> Term:
        return Object.contains(Collection(self.elements), run, element)

    def length(self, run: Run) -> Term:
        return total(when for when, _ in self.items(run))

    def truth(self, run: Run) -> Term:
        return any_of(when for when, _ in self.elements)

    def equals(self, run: Run, other: Value) -> Term | None:
        """A set equals a set with the same elements, and a list a list with them in order."""
        if not isinstance(other, Collection | Record) or self.is_set != getattr(
            other, "is_set", False
        ):
            return None
        same, theirs = eq(self.length(run), other.length(run)), list(_placed(run, other))
        for when, place, value in _placed(run, self):
            with run.under(when):
                found = FALSE
                for there, at, item in theirs:
                    if (here := there if self.is_set else there & eq(at, place)) is not FALSE:
                        with run.under(here):
                            found |= here & equal(run, value, item)
            same &= ~when | found
        return same


def _placed(run: Run, sequence: Object) -> Iterator[tuple[Term, Term, Value]]:
    """When each element is there, how many come before it, and its value."""
    place = FALSE
    for when, value in sequence.items(run):
        run.spend()
        yield when, place, value
        place += when


@dataclass(eq=False)
class Slice(Object):
    ends: tuple[Value | None, Value | None]
    noun = "a slice"


@dataclass(eq=False)
class Choice(Object):
    """Values of different kinds, of which exactly one applies."""

    alternatives: list[tuple[Term, Value]]
    noun = "a value of several kinds"

    def show(self, model: Model) -> str | None:
        return next((show(model, value) for when, value in self.alternatives if model(when)), None)


def alternatives(value: Value) -> list[tuple[Term, Value]]:
    return value.alternatives if isinstance(value, Choice) else [(TRUE, value)]


def _merge_alike(condition: Term, yes: Value, no: Value) -> Value | None:
    if yes is no:
        return yes
    if isinstance(yes, Term):
        return ite(condition, yes, no) if isinstance(no, Term) else None
    return yes.merged(condition, no)


def merge(condition: Term, yes: Value, no: Value) -> Value:
    if condition.is_const or yes is no:
        return no if condition is FALSE else yes
    rest, found = list(alternatives(no)), []
    for when, value in alternatives(yes):
        for at, (other_when, other) in enumerate(rest):
            if (both := _merge_alike(condition, value, other)) is not None:
                found.append((ite(condition, when, other_when), both))
                del rest[at]
                break
        else:
            found.append((condition & when, value))
    found += [(~condition & when, value) for when, value in rest]
    found = [(when, value) for when, value in found if when is not FALSE]
    return found[0][1] if len(found) == 1 else Choice(found)


def each(run: Run, value: Value, action: Callable[[Value], Value]) -> Value:
    """Does something with a value, or with each alternative of a choice under its condition."""
    if not isinstance(value, Choice):
        return action(value)
    if len(value.alternatives) > _MOST_ALTERNATIVES:
        raise run.error("this value has too many possible forms", "choose between numbers instead")
    result: Value | None = None
    lacking: NoFieldError | None = None
    for when, alternative in value.alternatives:
        try:
            with run.under(when):
                outcome = action(alternative)
        except InputError as error:
            # A branch that left nothing here, or another header, may be impossible, which only
            # the solver can tell.
            if alternative is not NONE:
                if not isinstance(error, NoFieldError):
                    raise
                lacking = lacking or error
            run.require(~when, error.message)
        else:
            result = outcome if result is None else merge(when, outcome, result)
    if result is None and lacking:
        raise lacking
    return NONE if result is None else result


def for_each(run: Run, value: Value, action: Callable[[Object], None]) -> None:
    def act(alternative: Value) -> Value:
        action(as_object(alternative))
        return NONE

    each(run, value, act)


def _term(run: Run, value: Value, action: Callable[[Value], Term]) -> Term:
    result = each(run, value, action)
    assert isinstance(result, Term)
    return result


def number(run: Run, value: Value) -> Term:
    return _term(run, value, lambda v: v if isinstance(v, Term) else v.number(run))


def truth(run: Run, value: Value) -> Term:
    return _term(run, value, lambda v: nonzero(v) if isinstance(v, Term) else v.truth(run))


def length(run: Run, value: Value) -> Term:
    return _term(run, value, lambda v: as_object(v).length(run))


def contains(run: Run, container: Value, element: Value) -> Term:
    return _term(run, container, lambda v: as_object(v).contains(run, element))


def settled(run: Run, value: Value) -> Value:
    return each(run, value, lambda v: v if isinstance(v, Term) else v.settled(run))


def constant(run: Run, value: Value, what: str) -> int:
    if not (term := number(run, value)).is_const:
        raise run.error(f"{what} must be a constant", "choose among constants with `if`")
    return term.lo


def items(run: Run, value: Value) -> Iterator[tuple[Term, Value]]:
    for when, alternative in alternatives(value):
        with run.under(when):
            source = as_object(alternative).items(run)
        for inner, item in source:
            run.spend()
            yield when & inner, item


def equal(run: Run, left: Value, right: Value) -> Term:
    def compare(a: Value, b: Value) -> Term:
        if isinstance(a, Term) and isinstance(b, Term):
            return eq(a, b)
        for x, y in ((a, b), (b, a)):
            if (same := as_object(x).equals(run, y)) is not None:
                return same
        raise run.error(
            f"{as_object(a).noun} cannot be compared with {as_object(b).noun}",
            "compare values of one kind",
        )

    left, right = settled(run, left), settled(run, right)
    return _term(run, left, lambda a: _term(run, right, lambda b: compare(a, b)))


def show(model: Model, value: Value) -> str | None:
    return str(model(value)) if isinstance(value, Term) else value.show(model)
