"""What is true of every step's inputs, and how a model becomes whole, real tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, pairwise, repeat
from math import prod

from vigil.validator.interface import BEFORE, NOW, PORT, PORTS, TIME_END, TableType
from vigil.validator.models import Model
from vigil.validator.shapes import Numbers
from vigil.validator.structures import INDEXED_EMAP, MAGLEV, POOL
from vigil.validator.tables import Contents, Table
from vigil.validator.terms import (
    FALSE,
    TRUE,
    Function,
    Term,
    all_equal,
    all_of,
    any_of,
    const,
    eq,
    total,
)

Uses = dict[Function, list[Term]]
Ints = tuple[int, ...]
STEP_AXIOMS = (PORT < PORTS) & (BEFORE <= NOW)


def keys_in(uses: Uses, kind: TableType) -> list[Numbers]:
    functions = Contents.of(kind, "old").by_key
    return list(dict.fromkeys(use.args for f in functions for use in uses.get(f, ())))


def _key_space(kind: TableType) -> int:
    return prod(scalar.hi - scalar.lo + 1 for scalar in kind.key.scalars)


def _first_uses(keys: Sequence[Numbers]) -> list[Term]:
    return [~any_of(all_equal(key, other) for other in keys[:at]) for at, key in enumerate(keys)]


def holds_only(kind: TableType, keys: Sequence[Numbers]) -> Term:
    """The table has no entries but at these keys."""
    start = Contents.of(kind, "old")
    if not kind.structure.finite:
        return start.count(0) <= max(len(keys), 1)
    pairs = zip(keys, _first_uses(keys), strict=True)
    return eq(start.count(0), total(first & start.has(*key) for key, first in pairs))


def is_another(kind: TableType, key: Numbers, keys: Sequence[Numbers]) -> Term:
    """The table has the key, which is none of the others."""
    return Contents.of(kind, "old").has(*key) & _first_uses([*keys, key])[-1]


def as_created(kind: TableType, uses: Uses) -> Term:
    start = Contents.of(kind, "old")
    if kind.structure.always_full:
        return all_of(eq(f(*key), 0) for key in keys_in(uses, kind) for f in start.values)
    return TRUE if kind.loaded else eq(start.count(0), 0)


def _entry_axioms(table: Table, key: Numbers) -> Term:
    kind, entry = table.kind, table.entry(key)
    structure, facts = kind.structure, [table.admits(entry.value), entry.stamp <= BEFORE]
    if structure is INDEXED_EMAP:
        facts += [entry.extra < kind.capacity]
        facts += [all_equal((f(entry.extra) for f in table.start.key_at), key)]
    facts += [key[0] < kind.capacity] if structure is POOL else []
    facts += [] if structure.finite else [table.size > 0]
    if structure.dense or structure is MAGLEV:
        should = key[0] < table.size if structure.dense else table.size > 0
        return eq(entry.present, should) & (~entry.present | all_of(facts))
    return ~entry.present | all_of(facts)


def table_axioms(kind: TableType, uses: Uses) -> Term:
    """All that the contracts keep true of a structure, at the keys and cutoffs in use."""
    table, keys = Table.at_start(kind), keys_in(uses, kind)
    start, size = table.start, table.size
    if not keys and start.count not in uses and not kind.structure.always_full:
        return TRUE
    facts = [_entry_axioms(table, key) for key in keys]
    facts.append(eq(size, kind.capacity) if kind.structure.always_full else size <= kind.capacity)
    if kind.bounds:
        (lo, hi), scalar = kind.bounds, kind.value.scalars[0]
        facts.append(eq(size, 0) | ((lo <= hi) & (lo <= scalar.hi) & (hi >= scalar.lo)))
    if kind.structure.finite and not kind.structure.dense:
        facts.append(_counting_axioms(kind, keys, uses))
    return all_of(facts)


def _counting_axioms(kind: TableType, keys: list[Numbers], uses: Uses) -> Term:
    start, facts = Contents.of(kind, "old"), []
    cutoffs = list(dict.fromkeys([FALSE, *(use.args[0] for use in uses.get(start.count, ()))]))
    firsts = _first_uses(keys)
    held = [
        (first & start.has(*key), start.stamp(*key))
        for key, first in zip(keys, firsts, strict=True)
    ]
    # The entries at other keys: fewer as the cutoff grows, and none stamped after the last step.
    others = {
        cutoff: start.count(cutoff) - total(there & (stamp >= cutoff) for there, stamp in held)
        for cutoff in cutoffs
    }
    for cutoff, rest in others.items():
        facts += [rest >= 0, (cutoff <= BEFORE) | eq(rest, 0)]
        facts += [(cutoff > later) | (rest >= fewer) for later, fewer in others.items()]
    if kind.structure is POOL:
        inside = (first & (key[0] < kind.capacity) for key, first in zip(keys, firsts, strict=True))
        return all_of(facts) & (others[FALSE] + total(inside) <= kind.capacity)
    return all_of(facts) & (others[FALSE] + total(firsts) <= _key_space(kind))


@dataclass(frozen=True)
class Row:
    key: Ints
    value: Ints
    stamp: int
    extra: int


@dataclass(frozen=True)
class Filler:
    """Entries whose keys do not matter: the `count` keys from the `first` that are not taken."""

    first: int
    count: int
    value: Ints
    stamp: int


@dataclass(frozen=True)
class Snapshot:
    """A real table."""

    kind: TableType
    rows: tuple[Row, ...]
    absent: tuple[Ints, ...]  # the other keys that matter
    fillers: tuple[Filler, ...]
    size: int
    unused_indices: frozenset[int]  # those that matter

    def free_keys(self) -> Iterator[Ints]:
        taken = {*self.absent, *(row.key for row in self.rows)}
        for number in count():
            key = []
            for scalar in reversed(self.kind.key.scalars):
                span = scalar.hi - scalar.lo + 1
                number, digit = divmod(number, span)
                key.append(digit if digit <= scalar.hi else digit - span)
            if number:
                return
            if tuple(reversed(key)) not in taken:
                yield tuple(reversed(key))

    def all_rows(self) -> Iterator[Row]:
        yield from self.rows
        keys, structure = self.free_keys(), self.kind.structure
        taken = self.unused_indices | {row.extra for row in self.rows}
        indices = (index for index in count() if index not in taken)
        extras = indices if structure is INDEXED_EMAP else repeat(structure.extra[0])
        for filler in self.fillers:
            for key in islice(keys, filler.count):
                yield Row(key, filler.value, filler.stamp, next(extras))

    def count_from(self, cutoff: int) -> int:
        if not self.kind.structure.finite:
            return self.size
        listed = sum(row.stamp >= cutoff for row in self.rows)
        return listed + sum(filler.count for filler in self.fillers if filler.stamp >= cutoff)


def snapshot(kind: TableType, uses: Uses, model: Model) -> Snapshot:
    """The table that a model of the axioms stands for."""
    start = Contents.of(kind, "old")
    rows, absent = [], []
    for key in dict.fromkeys(tuple(map(model, key)) for key in keys_in(uses, kind)):
        entry = start.entry(tuple(map(const, key)))
        if model(entry.present):
            *value_, stamp, extra = map(model, entry.numbers)
            rows.append(Row(key, tuple(value_), stamp, extra))
        else:
            absent.append(key)
    value = tuple(0 for _ in kind.value.scalars)
    if kind.bounds:
        value = (min(max(model(kind.bounds[0]), 0), model(kind.bounds[1])),)
    cutoffs = sorted({0, *(model(use.args[0]) for use in uses.get(start.count, ()))} - {TIME_END})
    fillers: list[Filler] = []

    def others(cutoff: int) -> int:
        listed = sum(row.stamp >= cutoff for row in rows)
        return model(start.count(cutoff)) - listed if cutoff < TIME_END else 0

    for cutoff, following in pairwise([*cutoffs, TIME_END] if kind.structure.finite else ()):
        if (missing := others(cutoff) - others(following)) > 0:
            first = sum(filler.count for filler in fillers)
            stamp = min(following - 1, model(BEFORE), start.stamp.hi)
            fillers.append(Filler(first, missing, rows[0].value if rows else value, stamp))
    asked = {model(use.args[0]) for function in start.key_at for use in uses.get(function, ())}
    unused = frozenset(asked - {row.extra for row in rows})
    return Snapshot(kind, tuple(rows), tuple(absent), tuple(fillers), model(start.count(0)), unused)


def with_tables(model: Model, tables: Sequence[Snapshot], expand: bool = False) -> Model:
    """The model, with its tables exactly these. Fillers get their keys only if asked to."""
    points, rules = dict(model.points), dict(model.rules)
    for table in tables:
        start = Contents.of(table.kind, "old")
        rows = list(table.all_rows() if expand else table.rows)
        points[start.has] = {row.key: 1 for row in rows}
        for at, function in enumerate(start.by_key[1:]):
            numbers = {row.key: (*row.value, row.stamp, row.extra)[at] for row in rows}
            points[function] = {**points.get(function, {}), **numbers}
        for at, function in enumerate(start.key_at):
            points[function] = {**points.get(function, {}), **{(r.extra,): r.key[at] for r in rows}}
        rules[start.count] = table.count_from
    return Model(points, rules)
