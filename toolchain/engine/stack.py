"""A call's local variables, and their lifetimes."""

from dataclasses import replace

from vigil.toolchain import ir
from vigil.toolchain.engine.flow import Flow
from vigil.toolchain.engine.memory import Memory, Restriction
from vigil.toolchain.engine.state import State
from vigil.toolchain.engine.values import UNSET, Kind, Object, Pointer, Value
from vigil.validator.terms import Term, clamp, const
from vigil.validator.trace import Severity

MOST_STACK = 256 << 10
_MOST_DYNAMIC = 64 << 10


class Frame:
    def __init__(self, memory: Memory, flow: Flow, below: int) -> None:
        self.memory, self.flow = memory, flow
        self._static, self._peak = below, 0
        self._objects: dict[Object, None] = {}
        self._dynamic: dict[Object, None] = {}  # arrays of variable length, and marks among them
        self._sizes: dict[int, Term] = {}
        self._initialising: Object | None = None
        self._blocks: dict[Object, int] = {}  # each stands for one lifetime of a restrict local

    @property
    def used(self) -> int:
        """An upper bound on the stack's bytes, up to and including this frame."""
        return self._static + self._peak

    def new_object(self, state: State, name: str, size: Term, align: int) -> Pointer:
        name = name.removesuffix(".addr")
        label = f"`{name}`" if name.isidentifier() and name != "vla" else "a local variable"
        target = self.memory.machine.allocate(label, size, align, Kind.WRITABLE)
        self._objects[target] = None
        state.memory[target] = self.memory.blank
        return Pointer(target)

    def _variable(self, state: State, alloca: ir.Instruction, size: Term) -> Pointer:
        pointer = self.new_object(state, alloca.name, size, alloca.align)
        assert pointer.target
        pointer.target.read_only = "const" in alloca.flags
        return pointer

    def copy_argument(self, state: State, to: ir.Parameter, source: Pointer) -> Pointer:
        assert to.copied
        copy = self.new_object(state, to.name, const(to.copied.size), to.align)
        self.memory.copy(state, copy, source, const(to.copied.size))
        assert copy.target
        copy.target.read_only = to.constant
        return copy

    def begin(self, state: State, instruction: ir.Instruction) -> None:
        """Opens a const local for one instruction of its initialiser, which may be a call."""
        if self._initialising:
            self._initialising.read_only, self._initialising = True, None
        if instruction.initialises is not None:
            pointer = state.registers.get(instruction.initialises)
            if isinstance(pointer, Pointer) and pointer.target and pointer.target.read_only:
                pointer.target.read_only, self._initialising = False, pointer.target

    def _limit(self, state: State, condition: Term, what: str, most: int) -> None:
        self.memory.machine.require(
            state,
            condition,
            "",
            f"{what} of over {most >> 10} KiB is not supported",
            remedy="use smaller local arrays",
            severity=Severity.UNSUPPORTED,
        )

    def alloca(self, state: State, instruction: ir.Instruction, count: Term) -> None:
        assert instruction.subject
        size, register = count * instruction.subject.size, instruction.result
        if not size.is_const:
            self._limit(state, size <= _MOST_DYNAMIC, "an array of variable length", _MOST_DYNAMIC)
            size = clamp(size, 0, _MOST_DYNAMIC)
        if register in self.flow.static:
            self._static += size.hi + instruction.align
        if register in self.flow.variables or register in self.flow.scoped:
            state.registers[register], self._sizes[register] = UNSET, size
        else:
            pointer = self._variable(state, instruction, size)
            state.registers[register] = pointer
            if pointer.target and register not in self.flow.static:
                self._dynamic[pointer.target] = None
                alive = (target for target in state.memory if target in self._dynamic)
                self._peak = max(self._peak, sum(t.size.hi + instruction.align for t in alive))
        self._limit(state, const(self.used <= MOST_STACK), "a stack", MOST_STACK)

    def mark(self, state: State, marker: str, slot: ir.Operand) -> None:
        """llvm.lifetime.start or end."""
        alloca = self.flow.definitions.get(slot.number) if isinstance(slot, ir.Register) else None
        if alloca is None or alloca.op != "alloca":
            self.memory.machine.unsupported(state, "this lifetime marker")
        register = alloca.result
        if register in self.flow.variables:
            state.registers[register] = UNSET
            if "restrict" in alloca.flags:
                self._mark_restrict(state, marker, register)
        elif marker == "start":
            state.registers[register] = self._variable(state, alloca, self._sizes[register])
        elif isinstance(old := state.registers.get(register), Pointer) and old.target:
            state.memory.pop(old.target, None)

    def _mark_restrict(self, state: State, marker: str, register: int) -> None:
        state.memory = {t: c for t, c in state.memory.items() if self._blocks.get(t) != register}
        if marker == "start" and (block := self.new_object(state, "", const(0), 1).target):
            self._blocks[block] = register

    def restrict(self, state: State, slot: ir.Instruction, value: Value) -> Value:
        """What a restrict local holds once it is given a value."""
        block = next((t for t in state.memory if self._blocks.get(t) == slot.result), None)
        if not (block and isinstance(value, Pointer) and value.target):
            return value
        tag, restrictions = -block.address.serial, self.memory.restrictions  # parameters count up
        if not any(r.during is block and r.target is value.target for r in restrictions):
            restrictions.append(Restriction(tag, slot.name, value.target, block))
        return replace(value, restricts=value.restricts | {tag})

    def save(self) -> Pointer:
        mark = self.memory.machine.allocate("the stack", 0, 1, Kind.OPAQUE)
        self._dynamic[mark] = None
        return Pointer(mark)

    def restore(self, state: State, mark: Pointer) -> None:
        for target in reversed(self._dynamic):
            if target is mark.target:
                return
            state.memory.pop(target, None)

    def release(self, state: State) -> None:
        state.memory = {t: c for t, c in state.memory.items() if t not in self._objects}
