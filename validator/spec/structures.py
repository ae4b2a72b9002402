"""What a spec or contract can do with each kind of structure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vigil.validator import rules, searching, structures
from vigil.validator.buffers import Buffer
from vigil.validator.interface import TableType
from vigil.validator.shapes import Numbers
from vigil.validator.spec.headers import ETHERNET
from vigil.validator.spec.regions import Region, Store, as_bytes, blob
from vigil.validator.spec.run import Run
from vigil.validator.spec.state import Methods, TableRef, fitted, to_numbers, to_value
from vigil.validator.spec.values import Record, Value, items, number
from vigil.validator.tables import Contents, Entry, Finite, Table, Total
from vigil.validator.terms import FALSE, TRUE, Term, any_of, clamp, const, ite, nonzero, within

_MOST_ITEMS = 65536


class _FiniteRef(TableRef):
    def table(self, run: Run) -> Finite:
        table = super().table(run)
        assert isinstance(table, Finite)
        return table


class Map(_FiniteRef):
    def _entry_for(self, run: Run, key: Numbers, value: Value) -> Entry:
        return Entry(TRUE, self.new_value(run, key, value))

    def set_item(self, run: Run, index: Value, value: Value) -> None:
        key = self.new_key(run, index)
        self.update(run, self.table(run).put(run.active, key, self._entry_for(run, key, value)))

    def delete_item(self, run: Run, index: Value) -> None:
        key, fits = self.key(run, index)
        self.update(run, self.table(run).erase(run.active & fits, key))


class _Stamped(Map):
    takes = ("a table takes a value and a stamp", "write t[key] = (value, now)")

    def _expire(self, run: Run, cutoff: Value) -> Value:
        limit = number(run, cutoff)
        return self.update(run, self.table(run).expire(run.active, limit))

    def _stamp(self, run: Run, key: Value) -> Value:
        return self.entry(run, key).stamp

    def _entry_for(self, run: Run, key: Numbers, value: Value) -> Entry:
        if not isinstance(value, Record) or len(value.values) != 2 or value.names:
            raise run.error(*self.takes)
        return Entry(TRUE, self.new_value(run, key, value.values[0]), number(run, value.values[1]))


class Emap(_Stamped):
    def methods(self) -> Methods:
        return super().methods() | {"expireOlder": (self._expire, 1), "stamp": (self._stamp, 1)}


class Tmap(_Stamped):
    takes = ("a timed map takes a value and a deadline", "write t[key] = (value, now + LIFETIME)")

    def methods(self) -> Methods:
        return super().methods() | {"expire": (self._expire, 1), "deadline": (self._stamp, 1)}

    def field_names(self) -> Iterable[str]:
        return ("lifetimes", *super().field_names())

    def attribute(self, run: Run, name: str) -> Value:
        return Record(self.kind.lifetimes) if name == "lifetimes" else super().attribute(run, name)


class _Indexed(_Stamped):
    def methods(self) -> Methods:
        own = {"index": self._index, "has_index": self._has_index, "key_at": self._key_at}
        return super().methods() | {name: (body, 1) for name, body in own.items()}

    def _index(self, run: Run, key: Value) -> Value:
        return self.entry(run, key).extra

    def _has_index(self, run: Run, index: Value) -> Value:
        return self.table(run).at_index(number(run, index))[0]

    def _key_at(self, run: Run, index: Value) -> Value:
        found, key = self.table(run).at_index(number(run, index))
        run.require(found, f"the spec reads an index that no entry of {self.kind.label} has")
        return to_value(self.kind.key, key)

    def _entry_for(self, run: Run, key: Numbers, value: Value) -> Entry:
        """A new key gets whichever free index libVig chooses."""
        table, plain = self.table(run), super()._entry_for(run, key, value)
        old, chosen = table.entry(key), run.choice(Contents.of(self.kind, "new").extra)(*key)
        free = (chosen < self.kind.capacity) & ~table.at_index(chosen)[0]
        run.ensure(old.present | table.full | free)
        return Entry(TRUE, plain.value, plain.stamp, ite(old.present, old.extra, chosen))


class IndexedEmap(_Indexed, Emap):
    pass


class IndexedTmap(_Indexed, Tmap):
    pass


class Pool(Emap):
    def item(self, run: Run, index: Value) -> Value:
        return self.entry(run, index).stamp

    def _entry_for(self, run: Run, key: Numbers, value: Value) -> Entry:
        return Entry(TRUE, (), number(run, value))


class _Sequence(_FiniteRef):
    noun = "a sequence"
    loops_over = "values"

    def contains(self, run: Run, element: Value) -> Term:
        return super(TableRef, self).contains(run, element)

    def items(self, run: Run) -> Iterator[tuple[Term, Value]]:
        table, most = self.table(run), self.kind.capacity.hi
        if most > _MOST_ITEMS:
            raise run.error(
                f"{self.kind.label} can have more than {_MOST_ITEMS} items to loop over"
            )
        entries = (table.entry((const(at),)) for at in range(most))
        return ((entry.present, to_value(self.kind.value, entry.value)) for entry in entries)


class _List(_Sequence):
    def methods(self) -> Methods:
        return super().methods() | {"append": (self._append, 1)}

    def _append(self, run: Run, value: Value) -> Value:
        entry = Entry(TRUE, to_numbers(run, self.kind.value, value))
        return self.update(run, self.table(run).append(run.active, entry))

    def _searched_for(self, run: Run, traffic: Value) -> Numbers:
        unchanged = ~any_of(when for when, _ in self.table(run).written())
        run.require(unchanged, "the step must not have changed the rules that it searches")
        numbers = to_numbers(run, rules.TRAFFIC, traffic)
        run.require(rules.TRAFFIC.holds(numbers), "a field does not fit the C type vig_traffic")
        return fitted(rules.TRAFFIC, numbers)


class Signatures(_List):
    def methods(self) -> Methods:
        return super().methods() | {"search": (self._search, 3)}

    def _search(self, run: Run, traffic: Value, flags: Value, payload: Value) -> Value:
        run.need_step("search")
        packet, bits = self._searched_for(run, traffic), number(run, flags)
        run.require(within(bits, 0, 0xFFFF), "the flags do not fit in 16 bits")
        store, size = as_bytes(run, payload).store, Table.at_start(self.kind).size
        text = searching.Text(store.buffer, store.length)
        return searching.search(self.kind, size, packet, clamp(bits, 0, 0xFFFF), text)


class Vector(_List):
    def methods(self) -> Methods:
        return super().methods() | {"first_match": (self._first_match, 1)}

    def _first_match(self, run: Run, traffic: Value) -> Value:
        run.need_step("first_match")
        if self.kind.value.scalars != rules.RULE.scalars:
            raise run.error(f"{self.kind.label} holds no rules", "declare it as a list of vig_rule")
        return rules.first_match(self.kind)(*self._searched_for(run, traffic))

    def set_item(self, run: Run, index: Value, value: Value) -> None:
        key = self.new_key(run, index)
        there = self.table(run).entry(key).present
        run.require(there, f"the spec writes past the end of {self.kind.label}")
        entry = Entry(TRUE, self.new_value(run, key, value))
        self.update(run, self.table(run).write(run.active, key, entry))


class Cell(Vector):
    def field_names(self) -> Iterable[str]:
        return ("value", *super().field_names())

    def attribute(self, run: Run, name: str) -> Value:
        return self.item(run, FALSE) if name == "value" else super().attribute(run, name)

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        if name != "value":
            super().set_attribute(run, name, value)
        self.set_item(run, FALSE, value)

    def truth(self, run: Run) -> Term:
        raise run.error("a cell is neither true nor false", "test its `value`")


class Queue(_Sequence):
    def methods(self) -> Methods:
        own: Methods = {"append": (self._append, 2), "pop": (self._pop, 0)}
        return super().methods() | own | {"frame": (self._frame, 1)}

    def _frame(self, run: Run, index: Value) -> Value:
        entry = self.entry(run, index)
        assert isinstance(entry.data, Buffer)
        return Region(Store("the queued frame", entry.data, entry.extra), ETHERNET)

    def _append(self, run: Run, frame: Value, tag: Value) -> Value:
        data, (shortest, longest) = as_bytes(run, frame).store, self.kind.structure.extra
        run.require(within(data.length, shortest, longest), "a frame must have 14 to 9216 bytes")
        value, length = to_numbers(run, self.kind.value, tag), clamp(data.length, shortest, longest)
        entry = Entry(TRUE, value, extra=length, data=data.buffer)
        return self.update(run, self.table(run).append(run.active, entry))

    def _pop(self, run: Run) -> Value:
        return self.update(run, self.table(run).pop(run.active))


class Shelf(_Sequence):
    def methods(self) -> Methods:
        own: Methods = {"put": (self._put, 3), "data": (self._data, 1), "frame": (self._frame, 1)}
        return super().methods() | own

    def _frame(self, run: Run, index: Value) -> Value:
        data = as_bytes(run, self._data(run, index)).store
        run.require(data.length >= ETHERNET.size, "a frame must have at least 14 bytes")
        return Region(Store("the shelved frame", data.buffer, data.length), ETHERNET)

    def _data(self, run: Run, index: Value) -> Value:
        entry = self.entry(run, index)
        assert isinstance(entry.data, Buffer)
        return blob(entry.data, entry.extra, False)

    def _put(self, run: Run, index: Value, data: Value, tag: Value) -> Value:
        key, store = self.new_key(run, index), as_bytes(run, data).store
        there, most = self.table(run).entry(key).present, self.kind.structure.extra[1]
        run.require(there, f"the spec writes past the end of {self.kind.label}")
        run.require(store.length <= most, f"a place holds at most {most} bytes")
        value, length = self.new_value(run, key, tag), clamp(store.length, 0, most)
        entry = Entry(TRUE, value, extra=length, data=store.buffer)
        return self.update(run, self.table(run).write(run.active, key, entry))


class _TotalRef(TableRef):
    def table(self, run: Run) -> Total:
        table = super().table(run)
        assert isinstance(table, Total)
        return table


class Lpm(_TotalRef):
    def methods(self) -> Methods:
        return super().methods() | {"add": (self._add, 3), "prefix_length": (self._length, 1)}

    def _length(self, run: Run, address: Value) -> Value:
        return self.entry(run, address).extra

    def _add(self, run: Run, prefix: Value, length: Value, value: Value) -> Value:
        key, bits = self.new_key(run, prefix), number(run, length)
        run.require(within(bits, 0, 32), "a prefix has at most 32 bits")
        numbers = to_numbers(run, self.kind.value, value)
        return self.update(run, self.table(run).add_route(run.active, key[0], bits, numbers))


class Maglev(_TotalRef):
    def methods(self) -> Methods:
        return {"fill": (self._fill, 1)}

    def field_names(self) -> Iterable[str]:
        return ("capacity", "fill")

    def length(self, run: Run) -> Term:
        return super(TableRef, self).length(run)

    def _fill(self, run: Run, ids: Value) -> Value:
        given, unbroken, before = [], TRUE, TRUE
        for when, item in items(run, ids):
            with run.under(when):
                given.append(ite(when, number(run, item), 0))
            unbroken, before = unbroken & (before | ~when), when
        run.require(unbroken, "a filter must not move ids: give 0 for a place with no member")
        choice = run.choice(Contents.of(self.kind, "new").values[0])
        table = self.table(run).fill(run.active, [*map(nonzero, given)], choice)
        return self.update(run, replace(table, builds=(*table.builds, (run.active, tuple(given)))))


_REFERENCES: dict[structures.Structure, type[TableRef]] = {
    structures.MAP: Map,
    structures.EMAP: Emap,
    structures.INDEXED_EMAP: IndexedEmap,
    structures.TMAP: Tmap,
    structures.INDEXED_TMAP: IndexedTmap,
    structures.POOL: Pool,
    structures.VECTOR: Vector,
    structures.LIST: Vector,
    structures.CELL: Cell,
    structures.QUEUE: Queue,
    structures.SHELF: Shelf,
    structures.SIGNATURES: Signatures,
    structures.LPM: Lpm,
    structures.MAGLEV: Maglev,
}


def reference(kind: TableType) -> TableRef:
    return _REFERENCES[kind.structure](kind)


def structures_of(annotation: str) -> list[structures.Structure]:
    """Those that a contract's parameter takes, if its annotation names one of these classes."""
    named = [ref for ref in _REFERENCES.values() if ref.__name__ == annotation]
    c_types = {s.c_type for s, ref in _REFERENCES.items() if ref in named}
    return [
        s for s, ref in _REFERENCES.items() if s.c_type in c_types and issubclass(ref, named[0])
    ]
