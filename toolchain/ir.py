"""LLVM IR as plain Python data."""

from __future__ import annotations

from dataclasses import dataclass, field

from vigil.validator.errors import Location


@dataclass(frozen=True)
class Type:
    kind: str  # "int", "ptr", "array", "struct", "void" or "other"
    text: str
    size: int = 0  # with its padding, in bytes
    width: int = 0  # of an integer, in bits
    members: tuple[Type, ...] = ()  # a struct's fields, or an array's one element type
    offsets: tuple[int, ...] = ()


POINTER = Type("ptr", "ptr", 8)


def int_type(size: int) -> Type:
    return Type("int", f"i{8 * size}", size, 8 * size)


@dataclass(frozen=True)
class Register:
    number: int


@dataclass(frozen=True)
class Symbol:
    """The address of a global or a function."""

    name: str


@dataclass(frozen=True)
class Constant:
    kind: str  # "int", "zero", "undefined", "bytes", "aggregate" or "other"
    type: Type
    value: int = 0
    data: bytes = b""
    members: tuple[Operand, ...] = ()


@dataclass(frozen=True)
class Instruction:
    """An instruction, or a constant expression, which has no register for its result."""

    op: str
    type: Type
    operands: tuple[Operand, ...]
    operand_types: tuple[Type, ...]
    result: int = -1
    name: str = ""  # clang's name for the result, or what is wrong with an "unsupported" one
    where: Location | None = None  # None outside the NF's own files
    flags: frozenset[str] = frozenset()  # such as nsw, inbounds, bool, const, or a predicate
    subject: Type | None = None  # what an alloca holds, or a getelementptr steps through
    align: int = 1
    blocks: tuple[int, ...] = ()  # a terminator's successors, or a phi's predecessors
    indices: tuple[int, ...] = ()
    signature: str = ""  # of a call, whose callee is its last operand
    initialises: int | None = None  # the register with which it may write to a const local


Operand = Register | Symbol | Constant | Instruction


@dataclass(frozen=True)
class Parameter:
    register: int
    name: str
    copied: Type | None = None  # the struct that it points to is passed by value
    align: int = 1
    restrict: bool = False
    nonnull: bool = False
    reaches: int = 0  # bytes that it must be valid for
    constant: bool = False  # its copy is const


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    signature: str
    where: Location | None
    parameters: tuple[Parameter, ...]
    blocks: tuple[tuple[Instruction, ...], ...]  # none, if it is only declared
    exported: bool = True


@dataclass(frozen=True)
class Global:
    name: str
    type: Type
    align: int
    constant: bool
    value: Operand | None  # None, if it is only declared
    where: Location | None


@dataclass(frozen=True)
class Module:
    functions: dict[str, Function] = field(default_factory=dict)
    globals: dict[str, Global] = field(default_factory=dict)


def store_size(type_: Type) -> int:
    """An i24 takes up four bytes, but an access to it reaches only three."""
    return (type_.width + 7) // 8 if type_.kind == "int" else type_.size
