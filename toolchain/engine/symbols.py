"""Globals, functions and constants, as values."""

from collections.abc import Callable, Container

from vigil.toolchain import ir
from vigil.toolchain.engine.memory import CELL_BITS, Memory
from vigil.toolchain.engine.state import Contents, State
from vigil.toolchain.engine.values import NULL, UNSET, Kind, Object, Pointer, Value
from vigil.validator.bits import wrap
from vigil.validator.buffers import Literal, Stored
from vigil.validator.interface import Interface
from vigil.validator.terms import FALSE, const

Evaluate = Callable[[State, ir.Operand], Value]
ONLY_KNOWN_CALLS = "an NF can call libVig, string.h and its own functions"
_MOST_BYTES = 16 << 20


class Symbols:
    def __init__(
        self,
        module: ir.Module,
        interface: Interface,
        memory: Memory,
        evaluate: Evaluate,
        provided: Container[str],
    ) -> None:
        self._module, self._memory, self._evaluate = module, memory, evaluate
        self._provided = provided  # the functions that an NF need not define
        self._objects: dict[str, Object] = {}
        for setting in interface.settings:
            size = setting.size
            target = self._new(
                f"vig_setting_{setting.name}", setting.name, size, size, Kind.CONSTANT
            )
            data = Stored(Literal(b""), FALSE, size, wrap(setting.value, 8 * size))
            memory.fixed[target] = Contents(data, memory.clean)
        for table in interface.tables:
            self._new(f"vig_state_{table.name}", table.name, 0, 8, Kind.OPAQUE)
        for counter in interface.counters:
            self._new(f"vig_counter_{counter}", counter, 0, 8, Kind.OPAQUE)

    def _new(self, symbol: str, name: str, size: int, align: int, kind: Kind) -> Object:
        # A label goes into format strings, and `asm` can put braces in a name.
        plain = name.rpartition(".")[2].replace("{", "(").replace("}", ")")
        label = "a string" if name.startswith(".") else f"`{plain}`"
        self._objects[symbol] = self._memory.machine.allocate(label, size, align, kind, symbol)
        return self._objects[symbol]

    def provide(self, name: str, target: Object) -> None:
        """Makes an object of the caller's stand for a global."""
        self._objects[name] = target

    def address(self, state: State, name: str) -> Pointer:
        if name in self._objects:
            return Pointer(self._objects[name])
        machine = self._memory.machine
        if function := self._module.functions.get(name):
            if not function.blocks and name not in self._provided:  # if it is weak, it may be NULL
                machine.unsupported(state, f"the undefined function `{name}`", ONLY_KNOWN_CALLS)
            return Pointer(self._new(name, name, 0, 1, Kind.OPAQUE))
        variable = self._module.globals[name]
        if variable.value is None:
            remedy = "define it in the NF, or declare it with NF_CONFIG or NF_STATE"
            machine.unsupported(state, f"the undefined variable `{name}`", remedy)
        if variable.type.size > _MOST_BYTES:
            machine.unsupported(state, "a global of over 16 MiB", "make it smaller")
        # No step may write a global, so even one that is not const keeps its first value.
        kind, size = Kind.CONSTANT if variable.constant else Kind.GLOBAL, variable.type.size
        before = dict(self._objects)
        target = self._new(name, name, size, variable.align, kind)
        data, shadow = bytearray(size), [0] * size
        try:
            self._fill(state, target, data, shadow, 0, variable.value)
        except Exception:
            self._objects = before  # those made since may point to this one
            raise
        cells = Literal(shadow, CELL_BITS) if any(shadow) else self._memory.clean
        self._memory.fixed[target] = Contents(Literal(data), cells)
        return Pointer(target)

    def _fill(
        self,
        state: State,
        target: Object,
        data: bytearray,
        shadow: list[int],
        at: int,
        value: ir.Operand,
    ) -> None:
        machine = self._memory.machine
        match value:
            case ir.Constant("zero"):
                pass
            case ir.Constant("int", type_):
                size = ir.store_size(type_)
                data[at : at + size] = value.value.to_bytes(size, "little")
            case ir.Constant("bytes"):
                data[at : at + len(value.data)] = value.data
            case ir.Constant("undefined", type_):
                shadow[at : at + type_.size] = [0xFF] * type_.size
            case ir.Constant("aggregate", type_):
                step = type_.members[0].size
                offsets = type_.offsets or [step * n for n in range(len(value.members))]
                for offset, part in zip(offsets, value.members, strict=True):
                    self._fill(state, target, data, shadow, at + offset, part)
            case _:
                pointer = machine.pointer(state, self._evaluate(state, value))
                cells = self._memory.pointer_cells(target, pointer)
                shadow[at : at + len(cells)] = cells

    def constant(self, state: State, value: ir.Constant) -> Value:
        type_ = value.type
        if type_.kind == "struct" and value.kind in ("zero", "undefined"):
            return tuple(self.constant(state, ir.Constant(value.kind, t)) for t in type_.members)
        match value.kind, type_.kind:
            case "int" | "zero", "int":
                return const(value.value)
            case "zero", "ptr":
                return NULL
            case "undefined", "int" | "ptr":
                return UNSET
            case "aggregate", "struct":
                return tuple(self._evaluate(state, member) for member in value.members)
            case _:
                self._memory.machine.unsupported(state, f"a constant of type `{type_.text}`")
