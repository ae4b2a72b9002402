"""Tables, as a spec or contract sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vigil.validator.interface import TableType
from vigil.validator.shapes import Group, Numbers, Scalar, Shape
from vigil.validator.spec.run import Run
from vigil.validator.spec.values import (
    FREE,
    NONE,
    Builtin,
    Object,
    Record,
    Value,
    as_object,
    each,
    number,
    settled,
)
from vigil.validator.tables import Contents, Entry, Table
from vigil.validator.terms import Term, clamp


def to_value(shape: Shape, numbers: Numbers) -> Value:
    rest = iter(numbers)

    def build(member: Scalar | Group) -> Value:
        if isinstance(member, Scalar):
            return next(rest)
        return Record(tuple(build(inner) for inner in member.members), member.names)

    return build(shape.root)


def to_numbers(run: Run, shape: Shape, value: Value, free: Value | None = None) -> Numbers:
    """The value's scalars. Where it says `...`, those of `free`."""

    def flatten(member: Scalar | Group, part: Value, spare: Value | None) -> list[Term]:
        def one(given: Value) -> Value:
            if given is FREE and spare is not None:
                given = spare
            if isinstance(member, Scalar):
                single = isinstance(given, Record) and len(given.values) == 1
                return Record((number(run, given.values[0] if single else given),))  # type: ignore[union-attr]
            if not isinstance(given, Record) or len(given.values) != len(member.members):
                raise run.error(
                    f"{as_object(given).noun} does not fit the C type {shape.name}",
                    f"give a tuple of {len(member.members)}: {', '.join(member.names)}",
                )
            spares = spare.values if isinstance(spare, Record) else [None] * len(member.members)
            triples = zip(member.members, given.in_order_of(member.names), spares, strict=True)
            return Record(tuple(term for triple in triples for term in flatten(*triple)))

        flat = each(run, settled(run, part), one)
        assert isinstance(flat, Record)
        return [number(run, term) for term in flat.values]

    return tuple(flatten(shape.root, value, free))


def _fitted(shape: Shape, numbers: Numbers) -> Numbers:
    return tuple(clamp(n, s.lo, s.hi) for s, n in zip(shape.scalars, numbers, strict=True))


@dataclass(eq=False)
class TableRef(Object):
    kind: TableType
    noun = "a table"

    def _table(self, run: Run) -> Table:
        if self.kind.name not in run.tables:
            run.need_step("a table outside invariant()")
        return run.tables[self.kind.name]

    def _key(self, run: Run, key: Value) -> tuple[Numbers, Term]:
        """The key, and whether the C type can hold it."""
        numbers = to_numbers(run, self.kind.key, key)
        return _fitted(self.kind.key, numbers), self.kind.key.holds(numbers)

    def _entry(self, run: Run, key: Value) -> Entry:
        numbers, fits = self._key(run, key)
        entry = self._table(run).entry(numbers)
        run.require(fits & entry.present, f"the spec reads a key that is not in {self.kind.label}")
        return entry

    def _update(self, run: Run, table: Table) -> Value:
        run.need_step("a change to a table")
        run.tables[self.kind.name] = table
        run.writes.append((self.kind.name, run.active, run.where))
        return NONE

    def field_names(self) -> Iterable[str]:
        return ("full", "capacity", "expireOlder", "stamp", "admits")

    def attribute(self, run: Run, name: str) -> Value:
        if name in ("full", "capacity"):
            return self._table(run).full if name == "full" else self.kind.capacity
        methods = {"expireOlder": self._expire, "stamp": self._stamp, "admits": self._admits}
        if name in methods:
            return Builtin(name, methods[name], (1, 1))
        return super().attribute(run, name)

    def _expire(self, run: Run, cutoff: Value) -> Value:
        limit = number(run, cutoff)
        return self._update(run, self._table(run).expire(run.active, limit))

    def _stamp(self, run: Run, key: Value) -> Value:
        return self._entry(run, key).stamp

    def _admits(self, run: Run, value: Value) -> Value:
        return self._table(run).admits(to_numbers(run, self.kind.value, value))

    def contains(self, run: Run, element: Value) -> Term:
        numbers, fits = self._key(run, element)
        return fits & self._table(run).entry(numbers).present

    def item(self, run: Run, index: Value) -> Value:
        return to_value(self.kind.value, self._entry(run, index).value)

    def set_item(self, run: Run, index: Value, value: Value) -> None:
        kind = self.kind
        if not isinstance(value, Record) or len(value.values) != 2 or value.names:
            raise run.error("a table takes a value and a stamp", "write t[key] = (value, now)")
        key, fits = self._key(run, index)
        run.require(fits, f"the spec writes a key that the C type {kind.key.name} cannot hold")
        left_by_nf = tuple(function(*key) for function in Contents.of(kind, "new").values)
        numbers = to_numbers(run, kind.value, value.values[0], to_value(kind.value, left_by_nf))
        stamp = number(run, value.values[1])
        self._update(run, self._table(run).put(run.active, key, numbers, stamp))

    def delete_item(self, run: Run, index: Value) -> None:
        key, fits = self._key(run, index)
        self._update(run, self._table(run).erase(run.active & fits, key))

    def length(self, run: Run) -> Term:
        return self._table(run).size

    def truth(self, run: Run) -> Term:
        return self.length(run) > 0

    def items(self, run: Run) -> Iterator[tuple[Term, Value]]:
        raise run.error(
            "a table's keys can be looped over only at the top of an invariant",
            "write invariant(all(... for key in table))",
        )
