"""The goals of the searches, whose contracts give only some function of their arguments.

The C's result must be the one that validator/searching.py defines. It is then such a function.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from vigil.toolchain.engine.state import State
from vigil.toolchain.libproof.clauses import Clause
from vigil.toolchain.libproof.rule_lists import fields_of
from vigil.toolchain.libproof.verifier import Verifier
from vigil.validator import searching
from vigil.validator.bits import ones
from vigil.validator.errors import UndecidedError
from vigil.validator.interface import TableType
from vigil.validator.rules import TRAFFIC
from vigil.validator.searching import CONTENTS, MAX_CONTENT, SIGNATURE, Text
from vigil.validator.spec import values as spec
from vigil.validator.spec.contracts import Effect
from vigil.validator.spec.regions import MOST_BYTES, as_bytes
from vigil.validator.spec.run import Run
from vigil.validator.spec.state import to_numbers, to_value
from vigil.validator.tables import Table
from vigil.validator.terms import FALSE, TRUE, Function, Term, eq, unknown

FIND, SEARCH = "vig_find", "signatures_search"
_ANY_PLACE, _ANY_VALUE = unknown("any place", 0, MOST_BYTES + 1), unknown("any value", 0, ones(64))
_OCCURS = [Function(f"the {name} content occurs", 0, 1) for name in CONTENTS]
_PLACES = [Function(f"where the {name} content occurs", 0, MOST_BYTES) for name in CONTENTS]
_LIES = [Function(f"the {name} content lies at", 0, 1) for name in CONTENTS]
_KEY_BYTES = 4  # so much of the meaning of that is known wherever a content occurs
_IS_MET = Function("the signature is met", 0, 1)
_LOOKED_AT = Function("a place that is looked at", 0, 1)  # every place is


def _builtin(name: str, count: int, body: Callable[..., spec.Value]) -> dict[str, spec.Value]:
    def call(run: Run, *args: spec.Value) -> spec.Value:
        return body(*(spec.number(run, arg) for arg in args))

    return {name: spec.Builtin(name, call, (count, count))}


def _text(value: spec.Value) -> Text:
    store = as_bytes(Run("", {}), value).store
    return Text(store.buffer, store.length)


def _require(effect: Effect, meant: Term, result: Term | None) -> Term:
    if effect.result is not meant or effect.ensured is not TRUE or result is None:
        raise UndecidedError("its contract must return the search of its own arguments")
    return result


class Find:
    def __init__(self, verifier: Verifier, values: Sequence[spec.Value]) -> None:
        self._text, self._needle = _text(values[0]), _text(values[2])
        verifier.own_names |= {"any_place": _ANY_PLACE} | _builtin("lies_at", 1, self._lies_at)

    def _lies_at(self, at: Term) -> Term:
        return searching.needle_lies_at(self._text, self._needle, at)

    def claims(self, effect: Effect, result: Term | None) -> Iterator[tuple[str, Term]]:
        found = _require(effect, searching.find(self._text, self._needle), result)
        yield "the needle lies there", eq(found, self._text.length) | self._lies_at(found)
        yield "it finds the first place", (found <= _ANY_PLACE) | ~self._lies_at(_ANY_PLACE)


class _AtMarkedPlaces(Clause):
    """Its place is no array's index, so a proof file says where to take it, with looks_at()."""

    @cached_property
    def triggers(self) -> list[list[tuple[Function, Term]]]:
        return [super().triggers[0], [(_LOOKED_AT, FALSE)]]


def _signature(value: Term) -> spec.Value:
    return to_value(SIGNATURE, fields_of(value, SIGNATURE))


SIGNATURE_NAMES = _builtin("signature", 1, _signature)


class Search:
    """Unknown functions stand for the large definitions, and each fact here follows from those."""

    def __init__(self, verifier: Verifier, state: State, values: Sequence[spec.Value]) -> None:
        run = Run("", {})
        self._traffic, self._flags = (
            to_numbers(run, TRAFFIC, values[1]),
            spec.number(run, values[2]),
        )
        self._payload = _text(values[3])
        self._assume, self._defined = partial(verifier.assume, state), set[Term]()
        self._assume(Clause((_ANY_PLACE,), _LOOKED_AT(_ANY_PLACE)))
        for which, (occurs, place, lies) in enumerate(zip(_OCCURS, _PLACES, _LIES, strict=True)):
            does, at = occurs(_ANY_VALUE), place(_ANY_VALUE)
            there = lies(_ANY_VALUE, at) & self._begins_at(_ANY_VALUE, which, at, _KEY_BYTES)
            self._assume(Clause((_ANY_VALUE,), ~does | there))
            anywhere = ~lies(_ANY_VALUE, _ANY_PLACE) | does
            verifier.facts.append(_AtMarkedPlaces((_ANY_VALUE, _ANY_PLACE), anywhere))
        is_absent = searching.content_of(fields_of(_ANY_VALUE, SIGNATURE), 0)[2]
        has_first = eq(_OCCURS[0](_ANY_VALUE), eq(is_absent, 0))
        self._assume(Clause((_ANY_VALUE,), ~_IS_MET(_ANY_VALUE) | has_first))
        verifier.own_names |= {
            **_builtin("looks_at", 1, _LOOKED_AT),
            **_builtin("lies_at", 3, self._lies_at),
            **_builtin("is_met", 1, _IS_MET),
            **_builtin("is_met_in_full", 1, self._is_met),
            **_builtin("does_occur", 2, lambda value, which: _OCCURS[which.lo](value)),
            **_builtin("place_of", 2, lambda value, which: _PLACES[which.lo](value)),
            **_builtin("content", 2, self._content),
        }

    def _begins_at(self, value: Term, which: int, at: Term, count: int) -> Term:
        """As if the content had no more than so many bytes to compare."""
        content = searching.content_of(fields_of(value, SIGNATURE), which)
        return searching.content_lies_at(
            self._payload, content[: len(content) - MAX_CONTENT + count], at
        )

    def _defining(self, name: Term, meaning: Term) -> Term:
        """Only a first use is given its meaning, which is large. A summary then forgets that."""
        if name not in self._defined:
            self._defined.add(name)
            self._assume(Clause((), eq(name, meaning)))
        return name

    def _lies_at(self, value: Term, which: Term, at: Term) -> Term:
        meaning = self._begins_at(value, which.lo, at, MAX_CONTENT)
        return self._defining(_LIES[which.lo](value, at), meaning)

    def _content(self, value: Term, which: Term) -> spec.Value:
        whole = _signature(value)
        assert isinstance(whole, spec.Record)
        return whole.values[which.lo - len(CONTENTS)]

    def _is_met(self, value: Term) -> Term:
        given = self._traffic, self._flags, self._payload.length
        meaning = searching.is_met(fields_of(value, SIGNATURE), *given, lambda n: _OCCURS[n](value))
        return self._defining(_IS_MET(value), meaning)

    def claims(
        self, kind: TableType, effect: Effect, result: Term | None, key: Term
    ) -> Iterator[tuple[str, Term]]:
        table = Table.at_start(kind)
        meant = searching.search(kind, table.size, self._traffic, self._flags, self._payload)
        found = _require(effect, meant, result)

        def is_met(at: Term) -> Term:
            return _IS_MET(table.entry((at,)).value[0])

        yield "its result is a position", found <= table.size
        yield "that signature matches", eq(found, table.size) | is_met(found)
        yield "no earlier signature matches", (found <= key) | ~is_met(key)
