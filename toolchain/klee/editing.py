"""Puts calls to the host into an LLVM module."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from vigil.toolchain import llvm
from vigil.toolchain.engine.intrinsics import intrinsic_family
from vigil.toolchain.inlining import instructions
from vigil.toolchain.klee.faults import NUMBERED
from vigil.toolchain.llvm import Ref

HOST = "vig_klee_"
POINTER_KIND = 12
EQ, NE = 32, 33
# Values of LLVMOpcode.
RET, BR, SWITCH, UNREACHABLE, SUB, MUL, SHL, LSHR, OR = 1, 2, 3, 7, 10, 12, 20, 21, 24
ALLOCA, LOAD, STORE, GEP, PTRTOINT, ICMP, PHI, CALL, SELECT = 26, 27, 28, 29, 39, 42, 44, 45, 46
EXTRACTVALUE, INSERTVALUE, FREEZE = 53, 54, 68
DIVISIONS = {14, 15, 17, 18}
# The others are add, ashr, and, xor, trunc, zext and sext.
ARITHMETIC = {SUB, MUL, SHL, LSHR, OR, EXTRACTVALUE, 8, 22, 23, 25, 30, 31, 32}
PURE_INTRINSICS = {
    *("bswap", "ctlz", "cttz", "ctpop", "fshl", "fshr", "smin", "smax", "umin", "umax"),
    *(f"{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul")),
}


def operands(user: Ref) -> list[Ref]:
    c = llvm.api()
    return [c.GetOperand(user, at) for at in range(c.GetNumOperands(user))]


def is_pointer(value: Ref) -> bool:
    return bool(llvm.api().GetTypeKind(llvm.api().TypeOf(value)) == POINTER_KIND)


def callee_name(instruction: Ref) -> str:
    """Empty, unless it is a direct call."""
    c = llvm.api()
    direct = c.IsACallInst(instruction) and c.IsAFunction(c.GetCalledValue(instruction))
    return llvm.name_of(direct) if direct else ""


def intrinsic_of(instruction: Ref) -> str:
    """A call of llvm.memcpy.p0.p0.i64 gives memcpy, and any other instruction nothing."""
    return intrinsic_family(name) if (name := callee_name(instruction)).startswith("llvm.") else ""


def rename(value: Ref, name: str) -> None:
    llvm.api().SetValueName2(value, name.encode(), len(name))


class Editor:
    def __init__(self, module: Ref) -> None:
        c = llvm.api()
        self.module, context = module, c.GetModuleContext(module)
        self.builder: Ref = c.CreateBuilderInContext(context)
        self.void, self.pointer = c.VoidTypeInContext(context), c.PointerTypeInContext(context, 0)
        self.bit, self.int32, self.int64 = (c.IntTypeInContext(context, n) for n in (1, 32, 64))

    def instructions(self) -> list[Ref]:
        """Those that there are now."""
        return [each for f in llvm.walk(self.module, "Function") for each in instructions(f)]

    def before(self, instruction: Ref) -> None:
        llvm.api().PositionBuilderBefore(self.builder, instruction)

    def after(self, instruction: Ref) -> None:
        self.before(llvm.api().GetNextInstruction(instruction))

    def number(self, value: int) -> Ref:
        made: Ref = llvm.api().ConstInt(self.int64, value, 0)
        return made

    def cast(self, value: Ref, type_: Ref) -> Ref:
        made: Ref = llvm.api().BuildIntCast2(self.builder, value, type_, 0, b"")
        return made

    def size_of(self, type_: Ref, padded: bool = False) -> int:
        c = llvm.api()
        size = c.ABISizeOfType if padded else c.StoreSizeOfType
        return int(size(c.GetModuleDataLayout(self.module), type_))

    def host_function(self, name: str, type_: Ref) -> Ref:
        c, full = llvm.api(), f"{HOST}{name}".encode()
        found: Ref = c.GetNamedFunction(self.module, full) or c.AddFunction(
            self.module, full, type_
        )
        return found

    def call(self, name: str, returns: Ref, *args: Ref) -> Ref:
        c, array = llvm.api(), ctypes.c_void_p * len(args)
        type_ = c.FunctionType(returns, array(*map(c.TypeOf, args)), len(args), 0)
        callee = self.host_function(name, type_)
        made: Ref = c.BuildCall2(self.builder, type_, callee, array(*args), len(args), b"")
        return made

    def fail(self, fault: str) -> None:
        self.call("fail", self.void, self.number(NUMBERED.index(fault)))

    def replace(self, instruction: Ref, value: Ref | None = None) -> None:
        """With nothing, if no value is given."""
        if value:
            llvm.api().ReplaceAllUsesWith(instruction, value)
        llvm.api().InstructionEraseFromParent(instruction)


@contextmanager
def editing(module: Ref) -> Iterator[Editor]:
    editor = Editor(module)
    try:
        yield editor
    finally:
        llvm.api().DisposeBuilder(editor.builder)
