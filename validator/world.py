"""What is true of every step's inputs, and how a model becomes whole, real tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from math import prod

from vigil.validator import rules
from vigil.validator.interface import BEFORE, NOW, PORT, PORTS, TIME_END, TableType
from vigil.validator.models import Model
from vigil.validator.shapes import Numbers
from vigil.validator.structures import LPM, MAGLEV, POOL
from vigil.validator.tables import Contents, Table
from vigil.validator.terms import (
    FALSE,
    TRUE,
    Function,
    Term,
    all_equal,
    all_of,
    any_of,
    clamp,
    const,
    eq,
    total,
    within,
)

Uses = dict[Function, list[Term]]
Ints = tuple[int, ...]
STEP_AXIOMS = (PORT < PORTS) & (BEFORE <= NOW)


def keys_in(uses: Uses, kind: TableType) -> list[Numbers]:
    start = Contents.of(kind, "old")
    keys = [use.args for function in start.by_key for use in uses.get(function, ())]
    keys += [(use,) for use in uses.get(rules.first_match(kind), ())]
    return list(dict.fromkeys([*keys, *(use.args[:-1] for use in uses.get(start.byte, ()))]))


def _real_keys(uses: Uses, kind: TableType) -> list[Numbers]:
    """An axiom may be false at what is no key, and would then rule out real states."""

    def inside(part: Term, lo: int, hi: int) -> Term:
        return clamp(part, lo, max(hi, part.hi) if kind.structure.dense else hi)

    pairs = (zip(key, kind.key.scalars, strict=True) for key in keys_in(uses, kind))
    return [tuple(inside(part, it.lo, it.hi) for part, it in each) for each in pairs]


def _key_space(kind: TableType) -> int:
    return prod(scalar.hi - scalar.lo + 1 for scalar in kind.key.scalars)


def _first_uses(keys: Sequence[Numbers]) -> list[Term]:
    return [~any_of(all_equal(key, other) for other in keys[:at]) for at, key in enumerate(keys)]


def holds_only(kind: TableType, keys: Sequence[Numbers], since: Term = FALSE) -> Term:
    """The table has no entries stamped since then but at these keys."""
    start = Contents.of(kind, "old")
    if not kind.structure.finite:
        return start.count(0) <= max(len(keys), 1)
    pairs = zip(keys, _first_uses(keys), strict=True)
    held = (first & start.has(*key) & (start.stamp(*key) >= since) for key, first in pairs)
    return eq(start.count(since), total(held))


def is_another(kind: TableType, key: Numbers, keys: Sequence[Numbers], since: Term) -> Term:
    """The table has the key, which is stamped since then, and is none of the others."""
    start = Contents.of(kind, "old")
    return start.has(*key) & (start.stamp(*key) >= since) & _first_uses([*keys, key])[-1]


def as_created(kind: TableType, uses: Uses) -> Term:
    start = Contents.of(kind, "old")
    if kind.structure.always_full:
        zeroed = (*start.values, start.extra)
        return all_of(eq(f(*key), 0) for key in _real_keys(uses, kind) for f in zeroed)
    return TRUE if kind.loaded else eq(start.count(0), 0)


def entry_axioms(table: Table, key: Numbers) -> Term:
    kind, entry = table.kind, table.entry(key)
    structure = kind.structure
    facts = [table.admits(entry.value), entry.stamp <= kind.latest_stamp(BEFORE)]
    if structure.indexed:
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
    table, keys = Table.at_start(kind), _real_keys(uses, kind)
    start, size = table.start, table.size
    if not keys and start.count not in uses and not kind.structure.always_full:
        return TRUE
    facts = [entry_axioms(table, key) for key in keys]
    facts += [rules.axioms(kind, use, keys) for use in uses.get(rules.first_match(kind), ())]
    facts.append(eq(size, kind.capacity) if kind.structure.always_full else size <= kind.capacity)
    if kind.bounds:
        (lo, hi), scalar = kind.bounds, kind.value.scalars[0]
        facts.append(eq(size, 0) | ((lo <= hi) & (lo <= scalar.hi) & (hi >= scalar.lo)))
    if kind.structure.finite and not kind.structure.dense:
        facts.append(_counting_axioms(kind, keys, uses))
    if indices := _indices_in(uses, kind):
        # Entries have distinct indices below the capacity, so each free one leaves room for one.
        firsts = _first_uses([(index,) for index in indices])
        free = (
            first & within(index, 0, kind.capacity - 1) & ~_holds_index(start, index)
            for index, first in zip(indices, firsts, strict=True)
        )
        facts.append(size + total(free) <= kind.capacity)
    return all_of(facts)


def _holds_index(start: Contents, index: Term) -> Term:
    key = [function(index) for function in start.key_at]
    return start.has(*key) & eq(start.extra(*key), index)


def _indices_in(uses: Uses, kind: TableType) -> list[Term]:
    """Those at which an entry is looked for."""
    key_at, keys = Contents.of(kind, "old").key_at, set(keys_in(uses, kind))
    indices = dict.fromkeys(use.args[0] for function in key_at for use in uses.get(function, ()))
    return [index for index in indices if tuple(function(index) for function in key_at) in keys]


def _counting_axioms(kind: TableType, keys: list[Numbers], uses: Uses) -> Term:
    start, facts = Contents.of(kind, "old"), []
    cutoffs = list(dict.fromkeys([FALSE, *(use.args[0] for use in uses.get(start.count, ()))]))
    firsts = _first_uses(keys)
    held = [
        (first & start.has(*key), start.stamp(*key))
        for key, first in zip(keys, firsts, strict=True)
    ]
    # The entries at other keys: fewer as the cutoff grows, and none past the latest stamp.
    others = {
        cutoff: start.count(cutoff) - total(there & (stamp >= cutoff) for there, stamp in held)
        for cutoff in cutoffs
    }
    for cutoff, rest in others.items():
        facts += [rest >= 0, (cutoff <= kind.latest_stamp(BEFORE)) | eq(rest, 0)]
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


def _key_number(kind: TableType, key: Ints) -> int:
    """A key's place among all keys. Only a queue's can be past its type's range."""
    number = 0
    for scalar, part in zip(kind.key.scalars, key, strict=True):
        span = scalar.hi - scalar.lo + 1
        number = number * span + (part if part >= 0 else part + span)
    return number


def _numbered_key(kind: TableType, number: int) -> Ints:
    key = []
    for scalar in reversed(kind.key.scalars):
        span = scalar.hi - scalar.lo + 1
        number, digit = divmod(number, span)
        key.append(digit if digit <= scalar.hi else digit - span)
    return tuple(reversed(key))


def _nth_free(taken: list[int], rank: int) -> int:
    return rank + bisect_right(range(len(taken)), rank, key=lambda at: taken[at] - at)


def _rank_among_free(taken: list[int], number: int) -> int | None:
    below = bisect_left(taken, number)
    return None if number < 0 or taken[below : below + 1] == [number] else number - below


@dataclass(frozen=True)
class Snapshot:
    """A real table."""

    kind: TableType
    rows: tuple[Row, ...]
    absent: tuple[Ints, ...]  # the other keys that matter
    fillers: tuple[Filler, ...]
    size: int
    unused_indices: frozenset[int]  # those that matter

    @cached_property
    def _listed(self) -> dict[Ints, Row]:
        return {row.key: row for row in self.rows}

    @cached_property
    def _taken_keys(self) -> list[int]:
        return sorted(_key_number(self.kind, key) for key in (*self.absent, *self._listed))

    @cached_property
    def _taken_indices(self) -> list[int]:
        return sorted(self.unused_indices | {row.extra for row in self.rows})

    def _filler_row(self, rank: int | None) -> Row | None:
        structure = self.kind.structure
        for filler in self.fillers:
            if rank is not None and rank < filler.first + filler.count:
                key = _numbered_key(self.kind, _nth_free(self._taken_keys, rank))
                index = _nth_free(self._taken_indices, rank)
                extra = index if structure.indexed else structure.extra[0]
                return Row(key, filler.value, filler.stamp, extra)
        return None

    def row(self, key: Ints) -> Row | None:
        rank = _rank_among_free(self._taken_keys, _key_number(self.kind, key))
        if self.kind.structure is LPM and rank is not None:
            routes = (row for row in self.rows if (row.key[0] ^ key[0]) >> 32 - row.extra == 0)
            return max(routes, key=lambda row: row.extra, default=None)
        return self._listed.get(key) or self._filler_row(rank)

    def row_with_index(self, index: int) -> Row | None:
        listed = next((row for row in self.rows if row.extra == index), None)
        return listed or self._filler_row(_rank_among_free(self._taken_indices, index))

    @property
    def filler_count(self) -> int:
        return sum(filler.count for filler in self.fillers)

    def filler_rows(self) -> Iterator[Row]:
        return filter(None, map(self._filler_row, range(self.filler_count)))

    def count_from(self, cutoff: int) -> int:
        if not self.kind.structure.finite:
            return self.size
        listed = sum(row.stamp >= cutoff for row in self.rows)
        return listed + sum(filler.count for filler in self.fillers if filler.stamp >= cutoff)


def snapshot(kind: TableType, uses: Uses, model: Model, copies: bool = True) -> Snapshot:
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
    if copies and rows:  # of a list's rules, the first is the least likely to be the one found
        value = (min(rows, key=lambda row: row.key) if kind.structure.dense else rows[0]).value
    elif kind.bounds:
        value = (min(max(model(kind.bounds[0]), 0), model(kind.bounds[1])),)
    end, latest = max(TIME_END, start.stamp.hi + 1), model(kind.latest_stamp(BEFORE))
    cutoffs = sorted({0, *(model(use.args[0]) for use in uses.get(start.count, ()))} - {end})
    fillers: list[Filler] = []

    def others(cutoff: int) -> int:
        listed = sum(row.stamp >= cutoff for row in rows)
        return model(start.count(cutoff)) - listed if cutoff < end else 0

    for cutoff, following in pairwise([*cutoffs, end] if kind.structure.finite else ()):
        if (missing := others(cutoff) - others(following)) > 0:
            first = sum(filler.count for filler in fillers)
            stamp = min(following - 1, latest, start.stamp.hi)
            fillers.append(Filler(first, missing, value, stamp))
    size, capacity = model(start.count(0)), model(kind.capacity)
    # Fillers keep clear of every index in use, or if there is no room, of those that matter most.
    others_asked = (use.args[0] for function in start.key_at for use in uses.get(function, ()))
    asked = dict.fromkeys(map(model, (*_indices_in(uses, kind), *others_asked)))
    held = {row.extra for row in rows}
    unused = [index for index in asked if 0 <= index < capacity and index not in held]
    spared = frozenset(unused[: capacity - size])
    return Snapshot(kind, tuple(rows), tuple(absent), tuple(fillers), size, spared)


def _rules(table: Snapshot, model: Model) -> dict[Function, Callable[..., int]]:
    """What an absent entry holds means nothing, so it stays as the model has it."""
    start = Contents.of(table.kind, "old")

    def has(*key: int) -> int:
        return int(table.size > 0 if table.kind.structure is MAGLEV else bool(table.row(key)))

    def number(at: int, function: Function) -> Callable[..., int]:
        def rule(*key: int) -> int:
            row = table.row(key)
            return (*row.value, row.stamp, row.extra)[at] if row else model(function(*key))

        return rule

    def key_part(at: int, function: Function) -> Callable[..., int]:
        def rule(index: int) -> int:
            row = table.row_with_index(index)
            return row.key[at] if row else model(function(index))

        return rule

    def first_match(*traffic: int) -> int:
        rows = *table.rows, *islice(table.filler_rows(), 1)  # the other fillers are like that one
        return rules.search({row.key[0]: row.value for row in rows}, table.size, traffic)

    return {
        rules.first_match(table.kind): first_match,
        start.has: has,
        start.count: table.count_from,
        **{function: number(at, function) for at, function in enumerate(start.by_key[1:])},
        **{function: key_part(at, function) for at, function in enumerate(start.key_at)},
    }


def with_tables(model: Model, tables: Sequence[Snapshot]) -> Model:
    """The model, with its tables exactly these."""
    own = {function: rule for t in tables for function, rule in _rules(t, model).items()}
    return Model(model.points, model.rules | own)
