"""The state of a set of paths, and how two states at one place become one."""

from __future__ import annotations

import heapq
from dataclasses import dataclass, replace
from itertools import count

from vigil.toolchain.engine.path import Path, join
from vigil.toolchain.engine.values import Object, Pointer, Value, choose, split
from vigil.validator.buffers import Buffer, either
from vigil.validator.tables import Table
from vigil.validator.terms import Term
from vigil.validator.trace import Sent

RESULT = -1  # the register that holds what a function returns
_MOST_APART = 24  # states that differ in their tables stay apart, for simpler proofs, up to this


@dataclass(frozen=True)
class Contents:
    """An object's bytes. memory.py says what the shadow means."""

    data: Buffer
    shadow: Buffer


@dataclass
class State:
    path: Path
    registers: dict[int, Value]
    memory: dict[Object, Contents]  # of the objects that are alive and can change
    tables: dict[str, Table]
    emitted: tuple[Sent, ...] = ()
    logs: tuple[Sent, ...] = ()

    def fork(self, condition: Term) -> State:
        path, registers, memory = self.path.assuming(condition), self.registers, self.memory
        return replace(self, path=path, registers=dict(registers), memory=dict(memory))


def _targets(value: Value | None) -> object:
    if isinstance(value, tuple):
        return tuple(map(_targets, value))
    value = None if value is None else split(value)[0]
    return (value.target, value.restricts) if isinstance(value, Pointer) else None


def _union(a: tuple[Sent, ...], b: tuple[Sent, ...]) -> tuple[Sent, ...]:
    """Each item has its own condition, so those of two disjoint paths may simply follow on."""
    if a is b:
        return a
    known = set(map(id, a))
    return a + tuple(item for item in b if id(item) not in known)


def _merge(a: State, b: State) -> State:
    path, first = join(a.path, b.path)
    registers = {}
    for number, value in a.registers.items():
        both = choose(first, value, b.registers[number])
        assert both is not None
        registers[number] = both
    memory = {}
    for target, mine in a.memory.items():
        theirs = b.memory[target]
        memory[target] = mine
        if mine is not theirs:
            data = either(first, mine.data, theirs.data)
            memory[target] = Contents(data, either(first, mine.shadow, theirs.shadow))
    tables = {
        name: table if table is b.tables[name] else table.either(first, b.tables[name])
        for name, table in a.tables.items()
    }
    emitted, logs = _union(a.emitted, b.emitted), _union(a.logs, b.logs)
    return State(path, registers, memory, tables, emitted, logs)


def merge_all(states: list[State], pinned: frozenset[int] = frozenset()) -> list[State]:
    """Merges the states that have the same objects, and the same value in each pinned register."""
    if len(states) == 1:
        return states
    apart = len({tuple(map(id, state.tables.values())) for state in states}) <= _MOST_APART
    groups: dict[object, list[State]] = {}
    for state in states:
        registers = state.registers.items()
        shape = frozenset((n, value if n in pinned else _targets(value)) for n, value in registers)
        tables = tuple(map(id, state.tables.values())) if apart else None
        groups.setdefault((shape, frozenset(state.memory), tables), []).append(state)
    return [_merge_group(group) for group in groups.values()]


def _merge_group(states: list[State]) -> State:
    """Deepest first, and siblings together, so that `c or not c` cancels."""
    order = count()

    def entry(state: State) -> tuple[int, int, int, State]:
        parent = state.path.parent
        return -state.path.depth, parent.term.serial if parent else 0, next(order), state

    heap = sorted(map(entry, states))
    while len(heap) > 1:
        heapq.heappush(heap, entry(_merge(heapq.heappop(heap)[3], heapq.heappop(heap)[3])))
    return heap[0][3]
