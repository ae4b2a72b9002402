"""What is true of every step's inputs, and how a model becomes whole, real tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, pairwise
from math import prod

from vigil.validator.interface import BEFORE, NOW, PORT, PORTS, TIME_END, TableType
from vigil.validator.models import Model
from vigil.validator.shapes import Numbers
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
    pairs = zip(keys, _first_uses(keys), strict=True)
    return eq(start.count(0), total(first & start.has(*key) for key, first in pairs))


def is_another(kind: TableType, key: Numbers, keys: Sequence[Numbers]) -> Term:
    """The table has the key, which is none of the others."""
    return Contents.of(kind, "old").has(*key) & _first_uses([*keys, key])[-1]


def table_axioms(kind: TableType, uses: Uses) -> Term:
    """All that follows, for the keys and cutoffs in use, from its being a finite map."""
    table, keys = Table.at_start(kind), keys_in(uses, kind)
    start = table.start
    cutoffs = list(dict.fromkeys([FALSE, *(use.args[0] for use in uses.get(start.count, ()))]))
    if not keys and start.count not in uses:
        return TRUE
    facts, size = [], start.count(0)
    for key in keys:
        entry = table.entry(key)
        facts.append(~entry.present | (table.admits(entry.value) & (entry.stamp <= BEFORE)))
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
    facts += [size <= kind.capacity, others[FALSE] + total(firsts) <= _key_space(kind)]
    if kind.bounds:
        (lo, hi), scalar = kind.bounds, kind.value.scalars[0]
        facts.append(eq(size, 0) | ((lo <= hi) & (lo <= scalar.hi) & (hi >= scalar.lo)))
    return all_of(facts)


@dataclass(frozen=True)
class Row:
    key: Ints
    value: Ints
    stamp: int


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

    @property
    def size(self) -> int:
        return len(self.rows) + sum(filler.count for filler in self.fillers)

    def all_rows(self) -> Iterator[Row]:
        yield from self.rows
        keys = self.free_keys()
        for filler in self.fillers:
            yield from (Row(key, filler.value, filler.stamp) for key in islice(keys, filler.count))

    def count_from(self, cutoff: int) -> int:
        listed = sum(row.stamp >= cutoff for row in self.rows)
        return listed + sum(filler.count for filler in self.fillers if filler.stamp >= cutoff)


def snapshot(kind: TableType, uses: Uses, model: Model) -> Snapshot:
    """The table that a model of the axioms stands for."""
    start = Contents.of(kind, "old")
    rows, absent = [], []
    for key in dict.fromkeys(tuple(map(model, key)) for key in keys_in(uses, kind)):
        at = tuple(map(const, key))
        if model(start.has(*at)):
            rows.append(
                Row(key, tuple(model(f(*at)) for f in start.values), model(start.stamp(*at)))
            )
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

    for cutoff, following in pairwise([*cutoffs, TIME_END]):
        if (missing := others(cutoff) - others(following)) > 0:
            first = sum(filler.count for filler in fillers)
            stamp = min(following - 1, model(BEFORE))
            fillers.append(Filler(first, missing, rows[0].value if rows else value, stamp))
    return Snapshot(kind, tuple(rows), tuple(absent), tuple(fillers))


def with_tables(model: Model, tables: Sequence[Snapshot], expand: bool = False) -> Model:
    """The model, with its tables exactly these. Fillers get their keys only if asked to."""
    points, rules = dict(model.points), dict(model.rules)
    for table in tables:
        start = Contents.of(table.kind, "old")
        rows = list(table.all_rows() if expand else table.rows)
        points[start.has] = {row.key: 1 for row in rows}
        for at, function in enumerate(start.values):
            points[function] = {**points.get(function, {}), **{r.key: r.value[at] for r in rows}}
        points[start.stamp] = {**points.get(start.stamp, {}), **{r.key: r.stamp for r in rows}}
        rules[start.count] = table.count_from
    return Model(points, rules)
