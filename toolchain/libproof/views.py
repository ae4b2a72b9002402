"""The C's memory, as a proof file reads it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from vigil.toolchain.engine.state import Contents
from vigil.toolchain.engine.values import Object
from vigil.toolchain.libproof.layouts import GhostWrite, Layout, moves_slowly
from vigil.validator.bits import divide_floor
from vigil.validator.errors import UndecidedError
from vigil.validator.spec import values as spec
from vigil.validator.spec.run import Run
from vigil.validator.terms import Term, const

Store = dict[Object, Contents]


@dataclass(eq=False)
class Names(spec.Object):
    noun: str
    names: dict[str, spec.Value]

    def field_names(self) -> Iterable[str]:
        return self.names

    def attribute(self, run: Run, name: str) -> spec.Value:
        return self.names[name] if name in self.names else super().attribute(run, name)


@dataclass(eq=False)
class Struct(spec.Object):
    contents: Contents
    offset: Term
    layout: Layout
    noun = "a struct"

    def field_names(self) -> Iterable[str]:
        return self.layout.fields

    def field(self, name: str) -> Term:
        field = self.layout.fields[name]
        return field.number(self.contents.data.read(self.offset + field.offset, field.size))

    def attribute(self, run: Run, name: str) -> spec.Value:
        return self.field(name) if name in self.layout.fields else super().attribute(run, name)


@dataclass(eq=False)
class Array(spec.Object):
    """An index out of range gives some number, and is no error."""

    target: Object
    contents: Contents
    offset: Term
    layout: Layout
    noun = "an array"

    def at(self, index: Term) -> Struct:
        return Struct(self.contents, self.offset + index * self.layout.size, self.layout)

    def item(self, run: Run, index: spec.Value) -> spec.Value:
        element = self.at(spec.number(run, index))
        return element.field("") if "" in self.layout.fields else element

    def attribute(self, run: Run, name: str) -> spec.Value:
        def word_sum(run: Run, count: spec.Value) -> spec.Value:
            return self.contents.data.word_sum(self.offset, self.offset + spec.number(run, count))

        return (
            spec.Builtin(name, word_sum, (1, 1))
            if name == "word_sum"
            else super().attribute(run, name)
        )

    def length(self, run: Run) -> Term:
        return divide_floor(self.target.size - self.offset, const(self.layout.size))[0]


@dataclass(eq=False)
class Ghost(spec.Object):
    """An array that only the proof has. Whatever it holds, the C does the same."""

    target: Object
    store: Store
    writable: bool = False
    noun = "a ghost array"

    def item(self, run: Run, index: spec.Value) -> spec.Value:
        return self.store[self.target].data.read(spec.number(run, index))

    def set_item(self, run: Run, index: spec.Value, value: spec.Value) -> None:
        old, numbers = self.store[self.target], [spec.number(run, v) for v in (index, value)]
        if not self.writable:
            raise UndecidedError("only an on_ function may write a ghost")
        if not moves_slowly(numbers[1]):
            raise UndecidedError("a ghost takes a C number, or a ghost number plus a small one")
        self.store[self.target] = Contents(GhostWrite(old.data, run.active, *numbers), old.shadow)
