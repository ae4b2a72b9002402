"""Abstract tables, which contracts and specs both act on.

A table is the unknown one that the step began with, and the changes since. Nothing here depends on
its capacity being small.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

from vigil.validator import buffers
from vigil.validator.bits import shift_right
from vigil.validator.buffers import Buffer
from vigil.validator.interface import TIME_END, TableType
from vigil.validator.shapes import Numbers
from vigil.validator.structures import MAX_CAPACITY
from vigil.validator.terms import (
    FALSE,
    TRUE,
    Function,
    Term,
    all_equal,
    any_of,
    clamp,
    const,
    eq,
    greatest,
    ite,
    within,
)

Definitions = dict[Function, Callable[..., Term]]


def is_table_read(term: Term) -> bool:
    """Of a table as the step found it."""
    return term.op == "apply" and term.param.name.startswith("old ")


@dataclass(frozen=True)
class Contents:
    """The unknown functions that describe a table at one moment. Those it has no use for are 0."""

    has: Function
    values: tuple[Function, ...]
    stamp: Function
    extra: Function  # structures.py says what it is
    count: Function  # of the entries stamped at or after its argument
    key_at: tuple[Function, ...]  # the key that has an index, if any has
    byte: Function  # of the frame at a key, by a second argument

    @staticmethod
    @lru_cache(1024)
    def of(kind: TableType, moment: str) -> Contents:
        name, structure = f"{moment} {kind.name}", kind.structure
        values = enumerate(kind.value.scalars)
        keys = enumerate(kind.key.scalars if structure.indexed else ())
        latest = (TIME_END - 1) * (2 if structure.timed else 1)
        return Contents(
            Function(f"{name}.has", 0, 1),
            tuple(Function(f"{name}.value{at}", scalar.lo, scalar.hi) for at, scalar in values),
            Function(f"{name}.stamp", 0, latest if structure.stamped else 0),
            Function(f"{name}.extra", *structure.extra),
            Function(f"{name}.count", 0, MAX_CAPACITY),
            tuple(Function(f"{name}.key{at}", scalar.lo, scalar.hi) for at, scalar in keys),
            Function(f"{name}.byte", 0, 255 if structure.framed else 0),
        )

    @property
    def by_key(self) -> tuple[Function, ...]:
        return (self.has, *self.values, self.stamp, self.extra)

    @property
    def member_id(self) -> Function:
        """By place, the ids that a Maglev table was last built from. They decide its choices."""
        return Function(f"{self.has.name}.id", 0, (1 << 64) - 1)

    @property
    def functions(self) -> tuple[Function, ...]:
        return (*self.by_key, self.count, *self.key_at, self.byte)

    def entry(self, key: Numbers) -> Entry:
        value = tuple(function(*key) for function in self.values)
        data = buffers.Unknown(lambda at: self.byte(*key, at)) if self.byte.hi else None
        return Entry(self.has(*key), value, self.stamp(*key), self.extra(*key), data)


@dataclass(frozen=True)
class Entry:
    """What a table holds for one key. The rest means nothing unless it is present."""

    present: Term
    value: Numbers
    stamp: Term = FALSE
    extra: Term = FALSE
    data: Buffer | None = None

    @property
    def numbers(self) -> Numbers:
        return (*self.value, self.stamp, self.extra)

    def either(self, condition: Term, other: Entry) -> Entry:
        pairs = zip((self.present, *self.numbers), (other.present, *other.numbers), strict=True)
        present, *value, stamp, extra = (ite(condition, a, b) for a, b in pairs)
        data = self.data and other.data and buffers.either(condition, self.data, other.data)
        return Entry(present, tuple(value), stamp, extra, data)

    def same(self, other: Entry, at: Term) -> Term:
        """Whether two entries are equal, with their frames compared at one byte."""
        alike = all_equal(self.numbers, other.numbers)
        if self.data and other.data:
            alike &= (at >= self.extra) | eq(self.data.read(at), other.data.read(at))
        return eq(self.present, other.present) & (~self.present | alike)


@dataclass(frozen=True)
class Table(ABC):
    kind: TableType
    start: Contents

    @staticmethod
    def at_start(kind: TableType, moment: str = "old") -> Table:
        start = Contents.of(kind, moment)
        return Finite(kind, start) if kind.structure.finite else Total(kind, start)

    @abstractmethod
    def entry(self, key: Numbers) -> Entry: ...

    @abstractmethod
    def count(self, cutoff: Term) -> Term:
        """The number of entries stamped at or after the cutoff."""

    @abstractmethod
    def either(self, condition: Term, other: Self) -> Self:
        """This table if the condition holds, else the other."""

    @abstractmethod
    def written(self) -> list[tuple[Term, Numbers]]:
        """Keys whose entries have changed, each with when it has."""

    @cached_property
    def size(self) -> Term:
        return self.count(FALSE)

    @property
    def full(self) -> Term:
        return self.size >= self.kind.capacity

    def admits(self, value: Numbers) -> Term:
        bounds = self.kind.bounds
        return self.kind.value.holds(value) & (within(value[0], *bounds) if bounds else TRUE)

    def defining(self, contents: Contents) -> Definitions:
        """Definitions that make those unknowns stand for this table."""

        def number(at: int) -> Callable[..., Term]:
            return lambda *key: self.entry(key).numbers[at]

        return {
            contents.has: lambda *key: self.entry(key).present,
            contents.count: self.count,
            **{function: number(at) for at, function in enumerate(contents.by_key[1:])},
        }


@dataclass(frozen=True)
class _Write:
    when: Term
    key: Numbers
    entry: Entry


@dataclass(frozen=True)
class Finite(Table):
    """A table that changes one key at a time."""

    cutoff: Term = FALSE  # of the starting entries; none is stamped before 0
    writes: tuple[_Write, ...] = ()
    popped: Term = FALSE  # how far a queue has moved; writes are at the keys that it began with

    def _unmoved(self, key: Numbers) -> Numbers:
        return key if self.popped is FALSE else (key[0] + self.popped,)

    def _starting_entry(self, key: Numbers) -> Entry:
        entry = self.start.entry(key)
        return replace(entry, present=entry.present & (entry.stamp >= self.cutoff))

    def entry(self, key: Numbers) -> Entry:
        key = self._unmoved(key)
        found = self._starting_entry(key)
        for write in self.writes:
            found = write.entry.either(write.when & all_equal(write.key, key), found)
        return found

    def count(self, cutoff: Term) -> Term:
        if cutoff is not FALSE:
            return self.expire(TRUE, cutoff).size
        size = self.start.count(self.cutoff)
        for at, write in enumerate(self.writes):
            later = self.writes[at + 1 :]
            stands = write.when & ~any_of(w.when & all_equal(w.key, write.key) for w in later)
            was = self._starting_entry(write.key).present
            size = size + (stands & write.entry.present) - (stands & was)
        return size

    def written(self) -> list[tuple[Term, Numbers]]:
        if self.popped is FALSE:
            return [(write.when, write.key) for write in self.writes]
        return [(w.when, (greatest(w.key[0] - self.popped, FALSE),)) for w in self.writes]

    def at_index(self, index: Term) -> tuple[Term, Numbers]:
        """Whether an entry has the index, and its key."""
        found, key = FALSE, tuple(function(index) for function in self.start.key_at)
        for candidate in dict.fromkeys([key, *(write.key for write in self.writes)]):
            entry = self.entry(candidate)
            here = entry.present & eq(entry.extra, index)
            found |= here
            key = tuple(ite(here, a, b) for a, b in zip(candidate, key, strict=True))
        return found, key

    def write(self, when: Term, key: Numbers, entry: Entry) -> Self:
        if when is FALSE:
            return self
        return replace(self, writes=(*self.writes, _Write(when, self._unmoved(key), entry)))

    def put(self, when: Term, key: Numbers, entry: Entry) -> Self:
        return self.write(when & (self.entry(key).present | ~self.full), key, entry)

    def append(self, when: Term, entry: Entry) -> Self:
        return self.write(when & ~self.full, (clamp(self.size, 0, MAX_CAPACITY),), entry)

    def erase(self, when: Term, key: Numbers) -> Self:
        return self.write(when, key, replace(self.entry(key), present=FALSE))

    def pop(self, when: Term) -> Self:
        when &= self.size > 0
        return replace(self.erase(when, (FALSE,)), popped=self.popped + when)

    def expire(self, when: Term, cutoff: Term) -> Self:
        def aged(write: _Write) -> _Write:
            stays = write.entry.present & ~(when & (write.entry.stamp < cutoff))
            return replace(write, entry=replace(write.entry, present=stays))

        latest = ite(when, greatest(self.cutoff, cutoff), self.cutoff)
        return replace(self, cutoff=latest, writes=tuple(map(aged, self.writes)))

    def either(self, condition: Term, other: Self) -> Self:
        shared = 0
        while self.writes[shared : shared + 1] == other.writes[shared : shared + 1] != ():
            shared += 1
        writes = list(self.writes[:shared])
        for table, when in ((self, condition), (other, ~condition)):
            writes += [replace(write, when=when & write.when) for write in table.writes[shared:]]
        cutoff = ite(condition, self.cutoff, other.cutoff)
        popped = ite(condition, self.popped, other.popped)
        return replace(self, cutoff=cutoff, writes=tuple(writes), popped=popped)

    def defining(self, contents: Contents) -> Definitions:
        def key_part(at: int) -> Callable[..., Term]:
            return lambda index: self.at_index(index)[1][at]

        def byte(key: Term, at: Term) -> Term:
            data = self.entry((key,)).data
            return data.read(at) if data else FALSE

        keys = {function: key_part(at) for at, function in enumerate(contents.key_at)}
        return super().defining(contents) | keys | {contents.byte: byte}


@dataclass(frozen=True)
class Total(Table):
    """A table in which one change can cover any number of keys."""

    lookup: Callable[[Numbers], Entry] | None = None  # None while nothing has changed
    changed_size: Term | None = None
    samples: tuple[tuple[Term, Numbers], ...] = ()
    builds: tuple[tuple[Term, Numbers], ...] = ()  # when it was filled, and from which ids

    def entry(self, key: Numbers) -> Entry:
        return self.lookup(key) if self.lookup else self.start.entry(key)

    def count(self, cutoff: Term) -> Term:
        return self.start.count(0) if self.changed_size is None else self.changed_size

    def written(self) -> list[tuple[Term, Numbers]]:
        return list(self.samples)

    def either(self, condition: Term, other: Self) -> Self:
        return replace(
            self,
            lookup=lambda key: self.entry(key).either(condition, other.entry(key)),
            changed_size=ite(condition, self.size, other.size),
            samples=tuple(dict.fromkeys(self.samples + other.samples)),
            builds=(
                *((condition & when, ids) for when, ids in self.builds),
                *((~condition & when, ids) for when, ids in other.builds),
            ),
        )

    def member_id(self, place: Term) -> Term:
        found = self.start.member_id(place)
        for when, ids in self.builds:
            given = FALSE
            for at, member in enumerate(ids):
                given = ite(eq(place, at), member, given)
            found = ite(when, given, found)
        return found

    def defining(self, contents: Contents) -> Definitions:
        return super().defining(contents) | {contents.member_id: self.member_id}

    def add_route(self, when: Term, prefix: Term, length: Term, value: Numbers) -> Self:
        when &= ~self.full
        length = clamp(length, 0, 32)

        def lookup(key: Numbers) -> Entry:
            old = self.entry(key)
            covers = any_of(
                eq(length, n) & eq(*(shift_right(side, const(32 - n)) for side in (key[0], prefix)))
                for n in range(length.lo, length.hi + 1)
            )
            wins = when & covers & (~old.present | (old.extra <= length))
            return Entry(TRUE, value, extra=length).either(wins, old)

        samples = (*self.samples, (when, (prefix,)))
        return replace(self, lookup=lookup, changed_size=self.size + when, samples=samples)

    def fill(self, when: Term, members: Sequence[Term], choice: Function) -> Self:
        """Each key gets one of the places that are members: the choice, if that is one."""
        first = FALSE
        for place, is_member in reversed(list(enumerate(members))):
            first = ite(is_member, place, first)

        def lookup(key: Numbers) -> Entry:
            chosen = choice(*key)
            valid = any_of(eq(chosen, place) & is_member for place, is_member in enumerate(members))
            return Entry(any_of(members), (ite(valid, chosen, first),)).either(
                when, self.entry(key)
            )

        return replace(self, lookup=lookup, changed_size=ite(when, any_of(members), self.size))


def redefining(tables: Iterable[Table]) -> Definitions:
    """What turns a term about the tables at a step's start into one about these."""
    return {name: rule for it in tables for name, rule in it.defining(it.start).items()}
