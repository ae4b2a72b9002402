"""The abstract expiring map, which contracts and specs both act on.

A table is the unknown one that the step began with, less what has expired, plus a list of writes.
Nothing here depends on its capacity being small.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from vigil.validator.interface import MAX_CAPACITY, TIME_END, TableType
from vigil.validator.shapes import Numbers
from vigil.validator.terms import (
    FALSE,
    TRUE,
    Function,
    Term,
    all_equal,
    any_of,
    greatest,
    ite,
    within,
)


@dataclass(frozen=True)
class Contents:
    """The unknown functions that describe a table at one moment."""

    has: Function
    values: tuple[Function, ...]
    stamp: Function
    count: Function  # of the entries stamped at or after its argument

    @staticmethod
    def of(kind: TableType, moment: str) -> Contents:
        name = f"{moment} {kind.name}"
        return Contents(
            Function(f"{name}.has", 0, 1),
            tuple(
                Function(f"{name}.value{at}", scalar.lo, scalar.hi)
                for at, scalar in enumerate(kind.value.scalars)
            ),
            Function(f"{name}.stamp", 0, TIME_END - 1),
            Function(f"{name}.count", 0, MAX_CAPACITY),
        )

    @property
    def by_key(self) -> tuple[Function, ...]:
        return (self.has, *self.values, self.stamp)


@dataclass(frozen=True)
class Entry:
    """What a table holds for one key. The value and stamp mean nothing unless it is present."""

    present: Term
    value: Numbers
    stamp: Term


@dataclass(frozen=True)
class _Write:
    when: Term
    key: Numbers
    entry: Entry


@dataclass(frozen=True)
class Table:
    kind: TableType
    start: Contents
    cutoff: Term = FALSE  # of the starting entries; none is stamped before 0
    writes: tuple[_Write, ...] = ()

    @staticmethod
    def at_start(kind: TableType) -> Table:
        return Table(kind, Contents.of(kind, "old"))

    def _starting_entry(self, key: Numbers) -> Entry:
        stamp = self.start.stamp(*key)
        value = tuple(function(*key) for function in self.start.values)
        return Entry(self.start.has(*key) & (stamp >= self.cutoff), value, stamp)

    def entry(self, key: Numbers) -> Entry:
        found = self._starting_entry(key)
        for write in self.writes:
            hit, new = write.when & all_equal(write.key, key), write.entry
            value = tuple(ite(hit, a, b) for a, b in zip(new.value, found.value, strict=True))
            present = ite(hit, new.present, found.present)
            found = Entry(present, value, ite(hit, new.stamp, found.stamp))
        return found

    @cached_property
    def size(self) -> Term:
        size = self.start.count(self.cutoff)
        for at, write in enumerate(self.writes):
            later = self.writes[at + 1 :]
            stands = write.when & ~any_of(w.when & all_equal(w.key, write.key) for w in later)
            was = self._starting_entry(write.key).present
            size = size + (stands & write.entry.present) - (stands & was)
        return size

    @property
    def full(self) -> Term:
        return self.size >= self.kind.capacity

    def admits(self, value: Numbers) -> Term:
        bounds = self.kind.bounds
        return self.kind.value.holds(value) & (within(value[0], *bounds) if bounds else TRUE)

    def _write(self, when: Term, key: Numbers, entry: Entry) -> Table:
        if when is FALSE:
            return self
        return replace(self, writes=(*self.writes, _Write(when, key, entry)))

    def put(self, when: Term, key: Numbers, value: Numbers, stamp: Term) -> Table:
        room = self.entry(key).present | ~self.full
        return self._write(when & room, key, Entry(TRUE, value, stamp))

    def erase(self, when: Term, key: Numbers) -> Table:
        return self._write(when, key, replace(self.entry(key), present=FALSE))

    def expire(self, when: Term, cutoff: Term) -> Table:
        def aged(write: _Write) -> _Write:
            stays = write.entry.present & ~(when & (write.entry.stamp < cutoff))
            return replace(write, entry=replace(write.entry, present=stays))

        latest = ite(when, greatest(self.cutoff, cutoff), self.cutoff)
        return replace(self, cutoff=latest, writes=tuple(map(aged, self.writes)))

    def either(self, condition: Term, other: Table) -> Table:
        """This table if the condition holds, else the other."""
        shared = 0
        while self.writes[shared : shared + 1] == other.writes[shared : shared + 1] != ():
            shared += 1
        writes = list(self.writes[:shared])
        for table, when in ((self, condition), (other, ~condition)):
            writes += [replace(write, when=when & write.when) for write in table.writes[shared:]]
        return replace(self, cutoff=ite(condition, self.cutoff, other.cutoff), writes=tuple(writes))

    def defining(self, contents: Contents) -> dict[Function, Callable[..., Term]]:
        """Definitions that make those unknowns stand for this table."""

        def value(at: int) -> Callable[..., Term]:
            return lambda *key: self.entry(key).value[at]

        return {
            contents.has: lambda *key: self.entry(key).present,
            contents.stamp: lambda *key: self.entry(key).stamp,
            contents.count: lambda cutoff: self.expire(TRUE, cutoff).size,
            **{function: value(at) for at, function in enumerate(contents.values)},
        }
