"""What a register can hold. An integer is a term from 0 to 2**width - 1."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum

from vigil.validator.terms import FALSE, Term, ite, lift


class Kind(Enum):
    WRITABLE = "writable"
    CONSTANT = "constant"  # a write is undefined behaviour
    GLOBAL = "global"  # a write would be state outside libVig
    DESCRIPTOR = "descriptor"  # a vig_packet or vig_message
    OPAQUE = "opaque"  # a table, a counter or a function: only its address is of use


@dataclass(eq=False)
class Object:
    label: str
    size: Term
    address: Term
    kind: Kind
    symbol: str = ""
    handles: dict[int, None] = field(default_factory=dict)  # of each pointer ever stored in it
    read_only: bool = False  # a const local, except while its initialiser runs


@dataclass(frozen=True)
class Pointer:
    target: Object | None  # None for NULL
    offset: Term = FALSE
    array: tuple[Term, Term] | None = None  # the offsets of the array that it points into
    restricts: frozenset[int] = frozenset()  # the `restrict` pointers that it is based on


@dataclass(frozen=True)
class Partial:
    """A value of which the bits that are set in `mask` were never initialised."""

    value: Term | Pointer | None
    mask: Term


Value = Term | Pointer | Partial | tuple["Value", ...]
NULL = Pointer(None)
UNSET = Partial(None, lift(-1))


def partial(value: Term | Pointer | None, mask: Term) -> Value:
    return value if mask is FALSE and value is not None else Partial(value, mask)


def split(value: Value) -> tuple[Value | None, Term]:
    return (value.value, value.mask) if isinstance(value, Partial) else (value, FALSE)


def _extent(pointer: Pointer, target: Object) -> tuple[Term, Term]:
    return pointer.array or (FALSE, target.size)


def choose(condition: Term, yes: Value, no: Value) -> Value | None:
    """One value for both, or None if they point into different objects."""
    if yes is no:
        return yes
    if isinstance(yes, Term) and isinstance(no, Term):
        return ite(condition, yes, no)
    if isinstance(yes, Partial) or isinstance(no, Partial):
        (a, a_mask), (b, b_mask) = split(yes), split(no)
        both = b if a is None else a if b is None else choose(condition, a, b)
        if (both is None and a is not None) or isinstance(both, Partial | tuple):
            return None
        return partial(both, ite(condition, a_mask, b_mask))
    if isinstance(yes, tuple) and isinstance(no, tuple):
        parts = [choose(condition, a, b) for a, b in zip(yes, no, strict=True)]
        return None if None in parts else tuple(part for part in parts if part is not None)
    if not isinstance(yes, Pointer) or not isinstance(no, Pointer):
        return None
    if (yes.target, yes.restricts) != (no.target, no.restricts):
        return None
    array = yes.array
    if array != no.array and yes.target:
        (a_lo, a_hi), (b_lo, b_hi) = _extent(yes, yes.target), _extent(no, yes.target)
        array = ite(condition, a_lo, b_lo), ite(condition, a_hi, b_hi)
    return replace(yes, offset=ite(condition, yes.offset, no.offset), array=array)
