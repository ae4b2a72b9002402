"""The stack's LLVM module: its functions, read when they are first called, and its globals."""

from __future__ import annotations

import copy
import ctypes
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from vigil.toolchain import ir, llvm
from vigil.toolchain.bitcode import parse
from vigil.toolchain.engine.flow import Flow, analyse
from vigil.toolchain.ir_reader import Reader, source_location
from vigil.toolchain.llvm import Ref
from vigil.toolchain.stack.layouts import Layouts
from vigil.toolchain.stack.values import JUNK, Block, Pointer, Value
from vigil.validator.errors import Location, UndecidedError

_CALL, _LOAD, _STORE, _INTTOPTR = 45, 27, 28, 40
_MORE_OPCODES = {_INTTOPTR: "inttoptr", 55: "fence", 56: "cmpxchg", 57: "atomicrmw"}
_UPDATES = {0: "xchg", 1: "add", 2: "sub", 3: "and", 5: "or", 6: "xor"}
_EXTERN_WEAK, _ACQUIRE = 12, 4
_BARRIER = 'asm sideeffect "", "~{memory},~{dirflag},~{fpsr},~{flags}"'
_PLACED = re.compile(r"\n(?:@.* #\d+$|attributes .*section)", re.M)  # by `#pragma clang section`
_INERT_SECTIONS = (None, b"", b"llvm.metadata", b".text.internal", b".text.experimental")
_COMPILERS = re.compile(r"bcmp|__[a-z]+[dt]i[234]")  # calls that appear only in machine code


class _Reader(Reader):
    """Also takes what only system code needs. On one core, an atomic access is a plain one."""

    opcodes = {**Reader.opcodes, **_MORE_OPCODES}  # noqa: RUF012
    harmless_metadata = (*Reader.harmless_metadata, "annotation", "srcloc")

    def _operation(self, ref: Ref, opcode: int) -> ir.Instruction:
        if opcode == _INTTOPTR:
            source = self.c.GetOperand(ref, 0)
            types = (self.type(self.c.TypeOf(source)),)
            return ir.Instruction("inttoptr", ir.POINTER, (self.operand(source),), types)
        return super()._operation(ref, opcode)

    def instruction(self, ref: Ref) -> ir.Instruction:
        c, found = self.c, super().instruction(ref)
        opcode = c.GetInstructionOpcode(ref)
        if opcode == _CALL and (assembly := c.IsAInlineAsm(c.GetCalledValue(ref))):
            if llvm.owned_text(c.PrintValueToString(assembly)).endswith(_BARRIER):
                return replace(found, op="fence", operands=())
            return replace(found, op="unsupported", name="inline assembly")
        if opcode in (_LOAD, _STORE):
            if c.GetOrdering(ref) and found.operands and not self._has_promise(ref):
                found = replace(found, op=self.opcodes[opcode])
            return replace(found, flags=found.flags | {"volatile"}) if c.GetVolatile(ref) else found
        if found.op == "fence" and c.GetOrdering(ref) == _ACQUIRE:
            return replace(found, flags=frozenset({"acquire"}))
        if found.op in ("atomicrmw", "cmpxchg"):
            update = _UPDATES.get(c.GetAtomicRMWBinOp(ref), "") if found.op == "atomicrmw" else ""
            return replace(found, name=update, align=c.GetAlignment(ref))
        return found

    def signature(self, function: Ref) -> str:
        types = tuple(self.type(self.c.TypeOf(it)) for it in llvm.walk(function, "Param"))
        return self._signature(function, self.c.GlobalGetValueType(function), types, False)

    def _has_promise(self, ref: Ref) -> bool:
        return not llvm.metadata_kinds(ref) <= set(self.metadata.values())


class Code:
    """Its blocks are the program's memory, so one Code serves one run of start-up."""

    def __init__(self, bitcodes: Sequence[bytes]) -> None:
        c = llvm.api()
        context = c.ContextCreate()
        c.ContextSetDiagnosticHandler(context, _IGNORE, None)
        self._module, *others = (parse(context, bitcode) for bitcode in bitcodes)
        if any(c.LinkModules2(self._module, other) for other in others):
            raise UndecidedError("two parts of the image define the same name")
        if c.GetFirstGlobalAlias(self._module) or c.GetFirstGlobalIFunc(self._module):
            raise UndecidedError("the stack has an alias, which the prover does not know")
        if llvm.sized_bytes(c.GetModuleInlineAsm, self._module):
            raise UndecidedError("the stack has assembly outside its functions")
        self._reader = _Reader(context, self._module)
        self._functions = {llvm.name_of(f): f for f in llvm.walk(self._module, "Function")}
        self._globals = {llvm.name_of(g): g for g in llvm.walk(self._module, "Global")}
        self.blocks: dict[str, Block] = {}  # of the globals and functions that are in use
        self.signatures: dict[str, str] = {}  # the same, and of those that a model defines
        self._read: dict[str, tuple[ir.Function, Flow]] = {}

    def again(self) -> Code:
        """For another run, which need not read the module again."""
        other = copy.copy(self)
        other.blocks, other.layouts, other._text = {}, self.layouts, self._text
        return other

    @cached_property
    def _text(self) -> str:
        return llvm.owned_text(llvm.api().PrintModuleToString(self._module))

    @cached_property
    def layouts(self) -> Layouts:
        return Layouts(self._text)

    def refuse_definitions(self, modelled: Iterable[str]) -> None:
        """Of what would run in the image, and not in the proof."""
        symbols, c = self._functions | self._globals, llvm.api()
        for name in (*modelled, *filter(_COMPILERS.fullmatch, symbols)):
            if self.defines(name):
                raise UndecidedError(f"the stack defines {name}, for which the proof has a model")
        placed = (n for n, ref in symbols.items() if c.GetSection(ref) not in _INERT_SECTIONS)
        if (name := next(placed, "")) or _PLACED.search(self._text):
            raise UndecidedError(f"the stack puts {name or 'something'} in a section of its own")

    def refuse_weak_names(self, absent: str) -> None:
        """The proof takes one for null, though another part of the image may define it."""
        for name, ref in (self._functions | self._globals).items():
            if name != absent and llvm.api().GetLinkage(ref) == _EXTERN_WEAK:
                raise UndecidedError(f"the stack declares {name} weak, so it may be null or not")

    def signature(self, name: str) -> str:
        if name not in self.signatures:
            self.signatures[name] = self._reader.signature(self._functions[name])
        return self.signatures[name]

    def functions_called(self, *names: str) -> list[str]:
        """The linker numbers those that share a name."""
        return [n for n in self._functions if n.partition(".")[0] in names and self.defines(n)]

    def variables_called(self, prefix: str) -> list[str]:
        return [name for name in self._globals if name.startswith(prefix) and self.defines(name)]

    def defines(self, name: str) -> bool:
        ref = self._functions.get(name) or self._globals.get(name)
        return ref is not None and not llvm.api().IsDeclaration(ref)

    def function(self, name: str) -> tuple[ir.Function, Flow]:
        if name not in self._read:
            function = self._reader.function(self._functions[name])
            self._read[name] = function, analyse(function)
        return self._read[name]

    def lines(self) -> set[tuple[str, int]]:
        """Each source line that has code in the module."""
        parts = (b for f in self._functions.values() for b in llvm.walk(f, "BasicBlock"))
        c, length = llvm.api(), ctypes.byref(ctypes.c_size_t())
        one_each = {  # LLVM keeps each text once, so its address stands for it
            (line, c.GetDebugLocFilename(i, length), c.GetDebugLocDirectory(i, length)): i
            for part in parts
            for i in llvm.walk(part, "Instruction")
            if (line := c.GetDebugLocLine(i))
        }
        return {(at.file, at.line) for at in map(source_location, one_each.values()) if at}

    def named(self, name: str, source: str) -> str | None:
        """A function of this file, which the linker may have numbered."""
        alike = self.functions_called(name)
        return next((n for n in alike if (at := self.where(n)) and at.file.endswith(source)), None)

    def where(self, name: str) -> Location | None:
        return source_location(self._functions[name]) if name in self._functions else None

    def constructors(self) -> list[str]:
        """In the order of .init_array."""
        ref = self._globals.get("llvm.global_ctors")
        table = self._reader.variable(ref).value if ref else None
        found = []
        for entry in table.members if isinstance(table, ir.Constant) else ():
            match entry:
                case ir.Constant(members=(ir.Constant(value=priority), ir.Symbol(name), _)):
                    found.append((priority, name))
                case _:
                    raise UndecidedError("the stack has a constructor that cannot be read")
        return [name for _, name in sorted(found, key=lambda pair: pair[0])]

    def symbol(self, name: str) -> Pointer | int:
        """A weak name that nothing defines is null, unless `blocks` was given it beforehand."""
        if name not in self.blocks:
            ref = self._functions.get(name) or self._globals[name]
            if llvm.api().GetLinkage(ref) == _EXTERN_WEAK:
                return 0
            if name in self._functions:
                self.blocks[name] = Block(f"the function {name}", 0, writable=False, function=name)
            else:
                self._create(self._reader.variable(ref))
                self.blocks[name].mergeable = bool(llvm.api().GetUnnamedAddress(ref))
        return Pointer(self.blocks[name], 0)

    def _create(self, variable: ir.Global) -> None:
        name, value = variable.name, variable.value
        block = self.blocks[name] = Block(f"`{name}`", variable.type.size, variable.align)
        if value is None:  # what another part defines is out of reach, until a model describes it
            block.lent = bytearray(b"\1" * block.size)
        else:
            block.zeroed, block.writable = True, not variable.constant
            block.cells = dict(self._cells(value, 0))

    def _cells(self, value: ir.Operand, at: int) -> Iterator[tuple[int, tuple[int, Value]]]:
        """The linker makes padding, which is undefined here, zero."""
        match value:
            case ir.Constant("zero" | "undefined"):
                pass
            case ir.Constant("bytes", data=data):
                yield from ((at + i, (1, byte)) for i, byte in enumerate(data) if byte)
            case ir.Constant("aggregate", type_, members=members):
                for i, member in enumerate(members):
                    inner = type_.offsets[i] if type_.offsets else i * type_.members[0].size
                    yield from self._cells(member, at + inner)
            case ir.Constant("int", type_, whole):
                for i in range(0, type_.size, 8):
                    yield at + i, (min(type_.size - i, 8), whole >> 8 * i & (1 << 64) - 1)
            case _:
                yield (
                    at,
                    (value.type.size if isinstance(value, ir.Constant) else 8, self.value(value)),
                )

    def value(self, operand: ir.Operand) -> Value:
        """Of a constant."""
        match operand:
            case ir.Symbol(name):
                return self.symbol(name)
            case ir.Constant("int", value=whole):
                return whole
            case ir.Constant("zero", type_) if type_.kind in ("int", "ptr"):
                return 0
            case ir.Constant("undefined"):
                return JUNK
            case ir.Instruction("inttoptr", operands=(ir.Constant("int", value=whole),)):
                return whole
            case ir.Instruction("getelementptr", operands=(base, *_), flags=flags):
                start, (offset, scaled) = self.value(base), address_parts(operand)
                if isinstance(start, Pointer) and isinstance(start.offset, int) and not scaled:
                    inside = 0 <= start.offset + offset <= start.block.size
                    return start.plus(offset) if inside or "inbounds" not in flags else JUNK
                if isinstance(start, int) and not scaled:
                    return JUNK if offset and "inbounds" in flags else start + offset
        raise UndecidedError("the stack has a constant that the prover does not know")


def address_parts(instruction: ir.Instruction) -> tuple[int, list[tuple[int, int]]]:
    """What a getelementptr adds: a constant, and (operand's place, scale) for the rest."""
    offset, scaled, type_ = 0, [], instruction.subject
    assert type_
    for at, index in enumerate(instruction.operands[1:], 1):
        known = isinstance(index, ir.Constant) and index.kind == "int"
        value = index.value if isinstance(index, ir.Constant) else 0
        if at > 1 and type_.kind == "struct":
            offset, type_ = offset + type_.offsets[value], type_.members[value]
            continue
        type_ = type_.members[0] if at > 1 else type_
        if known:
            half = 1 << instruction.operand_types[at].width - 1
            offset += ((value ^ half) - half) * type_.size
        else:
            scaled.append((at, type_.size))
    return offset, scaled


_IGNORE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: None)
