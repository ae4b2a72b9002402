"""Loads, stores and pointer arithmetic, each with its checks.

Beside its bytes an object has a shadow, one cell for each. A cell below 256 is the mask of the
byte's uninitialised bits. A greater one marks a byte of a pointer, and names that pointer.
"""

from dataclasses import dataclass, field, replace

from vigil.toolchain import ir
from vigil.toolchain.engine.machine import Machine
from vigil.toolchain.engine.state import Contents, State
from vigil.toolchain.engine.values import NULL, Kind, Object, Pointer, Value, choose, partial, split
from vigil.validator.bits import bits, concat, wrap
from vigil.validator.buffers import Buffer, Copied, Stored, filled, shifted
from vigil.validator.terms import (
    FALSE,
    TRUE,
    Term,
    all_of,
    any_of,
    clamp,
    const,
    eq,
    greatest,
    least,
    lift,
    within,
)
from vigil.validator.trace import Severity

CELL_BITS, POINTER_SIZE = 32, 8
_ALIGNMENT = "use memcpy or a packed struct: pkt->data is aligned only to 2"


@dataclass
class Restriction:
    """The accesses to a `restrict` pointer's object, through it and otherwise."""

    tag: int
    name: str
    target: Object
    during: Object | None = None  # for a local, what is in memory while its block runs
    accesses: dict[bool, list[tuple[Term, Term, Term, bool]]] = field(
        default_factory=lambda: {True: [], False: []}
    )


class Memory:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.clean = filled(FALSE, CELL_BITS)
        self.blank = Contents(filled(FALSE), filled(const(0xFF), CELL_BITS))
        self.fixed: dict[Object, Contents] = {}  # the objects that no step can change
        self.restrictions: list[Restriction] = []
        self._handles: dict[Pointer, int] = {}
        self._pointers: list[Pointer] = []

    def pointer_cells(self, holder: Object, pointer: Pointer) -> list[int]:
        """The shadow of a pointer that is stored in an object."""
        if pointer.target is None:
            return [0] * POINTER_SIZE
        if pointer not in self._handles:
            self._handles[pointer] = len(self._pointers)
            self._pointers.append(pointer)
        holder.handles[self._handles[pointer]] = None
        return [256 + self._handles[pointer] * POINTER_SIZE + at for at in range(POINTER_SIZE)]

    def _pointer_word(self, holder: Object, pointer: Pointer) -> Term:
        return concat((const(cell), CELL_BITS) for cell in self.pointer_cells(holder, pointer))

    def alive(self, state: State, pointer: Pointer, action: str) -> Object:
        target = pointer.target
        if target is None:
            self.machine.fail(state, "null", f"{action} a null pointer")
        if target.kind is Kind.WRITABLE and target not in state.memory:
            self.machine.fail(state, "lifetime", f"{action} {target.label} after its lifetime")
        return target

    def access(
        self, state: State, pointer: Pointer, size: Term | int, write: bool, align: int = 1
    ) -> tuple[Object, Contents]:
        """Checks a read or a write, and gives what it touches."""
        machine, verb = self.machine, "writes" if write else "reads"
        target = self.alive(state, pointer, verb if pointer.target else f"{verb} through")
        offset, size, label = pointer.offset, lift(size), target.label
        if target.kind is Kind.OPAQUE:
            machine.fail(state, "private", f"{verb} the inside of {label}", "use libVig's calls")
        if write and target.kind is Kind.GLOBAL:
            remedy = "keep all that lasts between packets in NF_STATE"
            machine.unsupported(state, f"a write to the global {label}", remedy)
        if write and (target.kind is Kind.CONSTANT or target.read_only):
            machine.fail(state, "constant", f"writes to {label}, which is constant")
        if write and target.kind is Kind.DESCRIPTOR:
            machine.fail(state, "descriptor", f"writes to {label}, whose fields are read-only")
        message = f"{verb} {{}} byte(s) at offset {{}} of %s, which has {{}}"
        inside = within(offset, 0, target.size - size)
        machine.require(state, inside, "bounds", message % label, size, offset, target.size)
        if pointer.array:
            lo, hi = pointer.array
            inside, what = within(offset, lo, hi - size), f"an array inside {label}"
            machine.require(state, inside, "array", message % what, size, offset - lo, hi - lo)
        self.aligned(state, pointer, align, verb)
        for restriction in self.restrictions:
            if restriction.target is target and restriction.during in (None, *state.memory):
                self._check_restriction(state, restriction, pointer, size, write)
        return target, state.memory.get(target) or self.fixed[target]

    def aligned(self, state: State, pointer: Pointer, align: int, verb: str) -> None:
        if align > 1 and (target := pointer.target):
            low_bits = wrap(target.address + pointer.offset, align.bit_length() - 1)
            message = f"{verb} offset {{}} of {target.label} as a type that needs alignment {align}"
            self.machine.require(
                state, eq(low_bits, 0), "alignment", message, pointer.offset, remedy=_ALIGNMENT
            )

    def _check_restriction(
        self, state: State, restriction: Restriction, pointer: Pointer, size: Term, write: bool
    ) -> None:
        based, start, end = (
            restriction.tag in pointer.restricts,
            pointer.offset,
            pointer.offset + size,
        )
        clash = any_of(
            when & (greatest(start, other_start) < least(end, other_end))
            for when, other_start, other_end, other_write in restriction.accesses[not based]
            if write or other_write
        )
        message = f"changes bytes that it reaches both by the restrict pointer `{restriction.name}`"
        self.machine.require(state, ~clash, "restrict", f"{message} and otherwise")
        restriction.accesses[based].append((state.path.term, start, end, write))

    def advance(
        self, state: State, pointer: Pointer, subject: ir.Type, indices: list[Term], check: bool
    ) -> Pointer:
        """getelementptr. Entering an array confines the pointer to that array."""
        target = self.alive(state, pointer, "does arithmetic on")
        offset, array = pointer.offset + indices[0] * subject.size, pointer.array

        def confined(type_: ir.Type) -> tuple[Term, Term] | None:
            if type_.kind != "array" or type_.size == 0:
                return array
            lo, hi = offset, offset + type_.size
            return (greatest(array[0], lo), least(array[1], hi)) if array else (lo, hi)

        for index in indices[1:]:
            if subject.kind == "array":
                array, subject = confined(subject), subject.members[0]
                offset += index * subject.size
            else:
                offset, subject = offset + subject.offsets[index.lo], subject.members[index.lo]
                array = confined(subject)
        if not check:
            return replace(pointer, offset=offset, array=array)
        message = "points to offset {} of %s, which has {} bytes"
        remedy = "compare lengths before making the pointer: C allows only one past the end"
        require, inside = self.machine.require, within(offset, 0, target.size)
        require(
            state, inside, "pointer", message % target.label, offset, target.size, remedy=remedy
        )
        if array:
            lo, hi = array
            what = f"an array inside {target.label}"
            require(state, within(offset, lo, hi), "array", message % what, offset - lo, hi - lo)
        return replace(pointer, offset=offset, array=array)

    def load(self, state: State, pointer: Pointer, type_: ir.Type, align: int) -> Value:
        target, contents = self.access(state, pointer, ir.store_size(type_), False, align)
        value = self._read(state, target, contents, pointer.offset, type_)
        return state.path.narrow(value) if isinstance(value, Term) else value

    def _read(
        self, state: State, target: Object, contents: Contents, offset: Term, type_: ir.Type
    ) -> Value:
        if type_.kind == "struct":
            fields = zip(type_.offsets, type_.members, strict=True)
            return tuple(self._read(state, target, contents, offset + at, t) for at, t in fields)
        if type_.kind == "ptr":
            return self._read_pointer(state, target, contents, offset)
        if type_.kind != "int" or type_.width % 8:
            self.machine.unsupported(state, f"a value of type `{type_.text}` in memory")
        return partial(*self._read_integer(state, target, contents, offset, type_.width // 8))

    def _read_integer(
        self, state: State, target: Object, contents: Contents, offset: Term, size: int
    ) -> tuple[Term, Term]:
        value, shadow = contents.data.read(offset, size), contents.shadow.read(offset, size)
        if (shadow := state.path.narrow(shadow)) is FALSE:
            return value, FALSE
        cells = [bits(shadow, at * CELL_BITS, CELL_BITS) for at in range(size)]
        if target.handles:
            self._no_pointers(state, all_of(cell < 256 for cell in cells))
        return value, concat((cell, 8) for cell in cells)

    def _no_pointers(self, state: State, condition: Term) -> None:
        message, remedy = "using a pointer's bytes as data is not supported", "use an index instead"
        self.machine.require(
            state, condition, "", message, remedy=remedy, severity=Severity.UNSUPPORTED
        )

    def _read_pointer(
        self, state: State, target: Object, contents: Contents, offset: Term
    ) -> Value:
        shadow = contents.shadow.read(offset, POINTER_SIZE)
        found: dict[object, tuple[Term, Pointer]] = {}
        for handle in list(target.handles):
            pointer = self._pointers[handle]
            if (here := eq(shadow, self._pointer_word(target, pointer))) is not FALSE:
                key = pointer.target, pointer.restricts
                others, merged = found.get(key, (FALSE, pointer))
                both = choose(here, pointer, merged)
                assert isinstance(both, Pointer)
                found[key] = here | others, both
        is_null = eq(shadow, 0) & eq(contents.data.read(offset, POINTER_SIZE), 0)
        cases = [*found.values(), (is_null, NULL)]
        if (at := self.machine.which(state, [here for here, _ in cases])) < len(cases):
            return cases[at][1]
        # A struct or a union may be passed as a pointer, so other bytes are wrong only if used.
        return partial(*self._read_integer(state, target, contents, offset, POINTER_SIZE))

    def store(
        self, state: State, pointer: Pointer, type_: ir.Type, value: Value, align: int
    ) -> None:
        target, contents = self.access(state, pointer, ir.store_size(type_), True, align)
        state.memory[target] = self.written(state, target, contents, pointer.offset, type_, value)

    def written(
        self,
        state: State,
        target: Object,
        old: Contents,
        offset: Term,
        type_: ir.Type,
        value: Value,
    ) -> Contents:
        if type_.kind == "struct" and isinstance(value, tuple):
            for at, member, part in zip(type_.offsets, type_.members, value, strict=True):
                old = self.written(state, target, old, offset + at, member, part)
            return old
        size, (known, mask) = ir.store_size(type_), split(value)
        if isinstance(known, Pointer):
            word, shadow = FALSE, self._pointer_word(target, self.machine.pointer(state, value))
        elif type_.kind in ("int", "ptr") and type_.width % 8 == 0:
            word = known if isinstance(known, Term) else FALSE
            shadow = concat((bits(mask, 8 * at, 8), CELL_BITS) for at in range(size))
        else:
            self.machine.unsupported(state, f"a value of type `{type_.text}` in memory")
        same = old.shadow is self.clean and shadow is FALSE
        new_shadow = old.shadow if same else Stored(old.shadow, offset, size, shadow)
        return Contents(Stored(old.data, offset, size, word), new_shadow)

    def overwrite(
        self, state: State, pointer: Pointer, length: Term, source: Contents, start: Term
    ) -> None:
        target, old = self.access(state, pointer, length, True)
        is_whole = pointer.offset is FALSE and length in (
            target.size,
            state.path.narrow(target.size),
        )
        if is_whole and start is FALSE and not length.is_const and source.shadow is self.clean:
            state.memory[target] = source  # so that no later read asks whether it was covered
            return
        length, offset = clamp(length, 0, target.size.hi), pointer.offset
        same = old.shadow is self.clean and source.shadow is self.clean
        state.memory[target] = Contents(
            Copied(old.data, offset, length, source.data, start),
            old.shadow if same else Copied(old.shadow, offset, length, source.shadow, start),
        )

    def copy(self, state: State, to: Pointer, source: Pointer, length: Term) -> None:
        origin, contents = self.access(state, source, length, False)
        self.overwrite(state, to, length, contents, source.offset)
        assert to.target
        to.target.handles.update(origin.handles)

    def require_data(
        self, state: State, target: Object, offset: Term, length: Term, verb: str, when: Term = TRUE
    ) -> None:
        """All these bytes are initialised, and none is part of a pointer."""
        shadow = (state.memory.get(target) or self.fixed[target]).shadow
        if shadow is self.clean:
            return
        if length.is_const and shadow.read(offset, length.lo) is FALSE:
            return
        index = self.machine.fresh(0, max(min(length.hi, target.size.hi) - 1, 0))
        cell, outside = shadow.read(offset + index), ~when | (index >= length)
        if target.handles:
            self._no_pointers(state, outside | (cell < 256))
        message = f"{verb} byte {{}} of {target.label}, which was never initialised"
        self.machine.require(state, outside | eq(cell, 0), "uninitialised", message, offset + index)

    def bytes_at(self, state: State, pointer: Pointer, length: Term, verb: str) -> Buffer:
        """What a callee reads that needs every byte."""
        target, contents = self.access(state, pointer, length, False)
        self.require_data(state, target, pointer.offset, length, verb)
        return shifted(contents.data, pointer.offset)
