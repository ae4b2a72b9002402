"""Runs the stack's functions. Subclasses give it memory, and decide its unknown conditions."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import gcd
from typing import Any

from vigil.toolchain import ir
from vigil.toolchain.stack.code import Code
from vigil.toolchain.stack.intrinsics import INTRINSICS, MEMORY_FUNCTIONS
from vigil.toolchain.stack.steps import RETURN, Registers, Routine
from vigil.toolchain.stack.values import (
    JUNK,
    WORD,
    Block,
    FaultError,
    Number,
    Pointer,
    Value,
    joined,
    member_of,
    number,
    part_of,
)
from vigil.validator.errors import UndecidedError
from vigil.validator.terms import Term

Hook = Callable[..., Any]  # takes the machine and the arguments; gives a Value, or None for void
_DEEPEST = 100


@dataclass(eq=False, slots=True)
class Frame:
    routine: Routine
    registers: Registers
    extra: Sequence[tuple[Value, int]]  # a variadic function's further arguments, with their sizes
    locals: list[Block]


class Machine(ABC):
    kind_of_local = Block

    def __init__(self, code: Code, routines: dict[str, Routine], deadline: float) -> None:
        self.code, self.routines, self.deadline = code, routines, deadline
        self.hooks: dict[str, Hook] = dict(MEMORY_FUNCTIONS)  # these replace functions, by name
        self.frames: list[Frame] = []
        self.executed = 0  # basic blocks

    @abstractmethod
    def decide(self, condition: Term) -> bool: ...

    @abstractmethod
    def require(self, condition: Term, message: str) -> None: ...

    @abstractmethod
    def load(self, place: Value, size: int, align: int = 1, volatile: bool = False) -> Value: ...

    @abstractmethod
    def store(
        self, place: Value, size: int, value: Value, align: int = 1, volatile: bool = False
    ) -> None: ...

    @abstractmethod
    def copy(self, target: Value, source: Value, size: Number, may_overlap: bool) -> None: ...

    @abstractmethod
    def fill(self, target: Value, byte: Value, size: Number) -> None: ...

    @abstractmethod
    def differs(self, first: Value, second: Value, size: Number) -> Value:
        """As memcmp."""

    @abstractmethod
    def require_set(self, place: Value, size: Number) -> None:
        """That these bytes may be read, and hold numbers."""

    @abstractmethod
    def scramble(self, place: Value, size: int) -> None:
        """Sets these bytes to values of which nothing is known."""

    @abstractmethod
    def renew(self, block: Block, alive: bool) -> None:
        """Starts or ends a local's life."""

    @abstractmethod
    def address(self, value: Value) -> Value: ...

    @abstractmethod
    def pointer_at(self, value: Value) -> Value: ...

    @abstractmethod
    def fence(self) -> None:
        """The compiler moves no earlier write past this place."""

    @abstractmethod
    def at_loop(self, frame: Frame, head: int) -> None: ...

    def are_apart(self, first: Pointer, second: Pointer) -> bool:
        """Whether these places, in two blocks, are sure to be in two objects."""
        return True

    def constant(self, value: Value) -> int:
        if isinstance(found := number(value), int):
            return found
        raise UndecidedError("the proof needs a constant where the stack has a variable")

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise UndecidedError("no answer within the time limit")

    def local(self, name: str, size: int, align: int, alive: bool = True) -> Pointer:
        block = self.kind_of_local(f"the local `{name}`", size, align, alive=False)
        self.renew(block, alive)
        self.frames[-1].locals.append(block)
        return Pointer(block, 0)

    def load_as(self, place: Value, type_: ir.Type, align: int, volatile: bool) -> Value:
        if type_.kind == "int" and type_.size <= WORD:
            value = self.load(place, ir.store_size(type_), align, volatile)
            if type_.width % 8 and not (isinstance(value, int) and value >> type_.width == 0):
                raise UndecidedError(f"the prover cannot load an unknown {type_.text}")
            return self.address(value) if type(value) is Pointer else value
        if type_.kind == "ptr":
            value = self.load(place, WORD, align, volatile)
            return value if type(value) is Pointer or value == 0 else self.pointer_at(value)
        parts = [
            (at, part.size, self.load_as(pointer(place).plus(at), part, gcd(align, at), volatile))
            for at, part in _parts(type_)
        ]
        return joined(parts) if type_.kind == "int" else tuple(value for _, _, value in parts)

    def store_as(
        self, place: Value, type_: ir.Type, value: Value, align: int, volatile: bool
    ) -> None:
        if type_.kind in ("int", "ptr") and type_.size <= WORD:
            self.store(place, ir.store_size(type_), value, align, volatile)
            return
        for index, (at, part) in enumerate(_parts(type_)):
            inner = (
                member_of(value, index) if type(value) is tuple else part_of(value, at, part.size)
            )
            self.store_as(pointer(place).plus(at), part, inner, gcd(align, at), volatile)

    def routine(self, name: str) -> Routine:
        if name not in self.routines:
            if not self.code.defines(name):
                raise UndecidedError(f"the stack calls {name}, of which the proof knows nothing")
            self.routines[name] = Routine(self.code, name)
        return self.routines[name]

    def call_at(self, callee: Value, arguments: list[Value], site: ir.Instruction) -> Value:
        if not isinstance(callee, Pointer) or not callee.block.function or callee.offset != 0:
            raise FaultError("calls what is not a function")
        name = callee.block.function
        if name.startswith("llvm."):
            if (known := INTRINSICS.get(name.split(".")[1])) is None:
                raise UndecidedError(f"{site.where}: the prover does not know {name}")
            result = known(self, site, *arguments)
            return JUNK if result is None else result
        if site.signature != (own := self.code.signature(name)) and not _agree(site.signature, own):
            raise FaultError(f"calls {name} as if it had another type")
        return (self.call if name in self.hooks else self.run)(name, arguments, site)

    def call(
        self, name: str, arguments: Sequence[Value], site: ir.Instruction | None = None
    ) -> Value:
        if hook := self.hooks.get(name):
            result: Value | None = hook(self, *arguments)
            return JUNK if result is None else result
        return self.run(name, arguments, site)

    def run(
        self, name: str, arguments: Sequence[Value], site: ir.Instruction | None = None
    ) -> Value:
        """The function's own code, even if it has a hook."""
        routine = self.routines.get(name) or self.routine(name)
        parameters, r = routine.function.parameters, routine.registers.copy()
        if len(self.frames) > _DEEPEST:
            raise FaultError(f"nests calls more than {_DEEPEST} deep")
        further = range(len(parameters), len(arguments))
        extra = [(arguments[at], _passed_size(site, at)) for at in further] if further else ()
        frame = Frame(routine, r, extra, [])
        self.frames.append(frame)
        for parameter, value in zip(parameters, arguments, strict=False):
            r[parameter.register] = value
            if parameter.copied:
                size = parameter.copied.size
                r[parameter.register] = self.local(parameter.name, size, parameter.align)
                self.copy(r[parameter.register], value, size, False)
        self._execute(frame)
        for block in frame.locals:
            self.renew(block, False)
        self.frames.pop()
        result: Value = r[routine.result]
        return result

    def _execute(self, frame: Frame) -> None:
        routine, r = frame.routine, frame.registers
        parts, heads, constants = routine.parts, routine.flow.loop_end, routine.registers
        at, before, part, step = 0, 0, None, None
        try:
            while at != RETURN:
                part, step = parts.get(at) or routine.part(at), None
                if len(r) < len(constants):
                    r += constants[len(r) :]
                if part.phis:
                    for to, value in [(to, r[sources[before]]) for to, sources in part.phis]:
                        r[to] = value
                if at in heads:
                    self.check_time()
                    self.at_loop(frame, at)
                for step in part.steps:
                    step(self, r)
                step = None
                self.executed += 1
                at, before = part.exit(self, r), at  # type: ignore[assignment]
        except FaultError as fault:
            body = routine.function.blocks[at]
            last = part.instructions[part.steps.index(step)] if part and step else body[-1]
            fault.calls.append((routine.name, last.where or routine.function.where))
            raise


def pointer(value: Value) -> Pointer:
    if isinstance(value, Pointer):
        return value
    if value is JUNK:
        raise FaultError("goes through a pointer that is unset, or that is no longer its to use")
    raise FaultError("goes through a null pointer" if value == 0 else "goes through a wild pointer")


def _passed_size(site: ir.Instruction | None, at: int) -> int:
    """Of a variadic argument. The rest of its word is unset."""
    if site is None:
        return WORD
    type_ = site.operand_types[at]
    if type_.kind not in ("int", "ptr") or type_.size > WORD or "byval" in site.signature:
        raise UndecidedError(f"{site.where}: the prover knows only words as further arguments")
    return ir.store_size(type_)


def _parts(type_: ir.Type) -> list[tuple[int, ir.Type]]:
    if type_.kind == "struct":
        return list(zip(type_.offsets, type_.members, strict=True))
    if type_.width == 128:
        return [(0, ir.int_type(WORD)), (WORD, ir.int_type(WORD))]
    raise UndecidedError(f"the prover cannot load or store the type {type_.text}")


def _agree(site: str, function: str) -> bool:
    """With a variadic function."""
    fixed, variadic, _ = function.partition("...")
    return bool(variadic and site.startswith(fixed) and "..." in site)
