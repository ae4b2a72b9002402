"""LLVM's intrinsics, and the few functions of the C library that the engine knows itself."""

from collections.abc import Callable
from dataclasses import dataclass

from vigil.toolchain import ir
from vigil.toolchain.engine.arithmetic import OVERFLOW, RING, compare, fits
from vigil.toolchain.engine.memory import Memory
from vigil.toolchain.engine.state import Contents, State
from vigil.toolchain.engine.values import Pointer, Value
from vigil.validator import bits
from vigil.validator.bits import concat, ones, signed, wrap
from vigil.validator.buffers import filled
from vigil.validator.terms import FALSE, Term, const, eq, ite, magnitude, nonzero, total

# What each of clang's checks guards against, by the number that llvm.ubsantrap is given.
TRAPS = {
    **dict.fromkeys((0, 12, 13, 21), ("arithmetic", OVERFLOW)),
    3: ("arithmetic", "divides by zero, or the least integer by -1"),
    8: ("arithmetic", "gives a builtin an argument for which it is undefined"),
    10: ("arithmetic", "reads a bool that is neither true nor false"),
    18: ("index", "indexes outside an array"),
    20: ("arithmetic", "shifts too far, or shifts into or out of the sign bit"),
    24: ("arithmetic", "makes an array whose length is not positive"),
}


@dataclass(frozen=True)
class Call:
    memory: Memory
    state: State
    instruction: ir.Instruction
    name: str
    args: list[Value]

    @property
    def width(self) -> int:
        return self.instruction.operand_types[0].width

    def integer(self, at: int) -> Term:
        return self.memory.machine.integer(self.state, self.args[at])

    def pointer(self, at: int) -> Pointer:
        pointer = self.memory.machine.pointer(self.state, self.args[at])
        self.memory.aligned(self.state, pointer, self.instruction.indices[at], "uses")
        return pointer

    def require(self, condition: Term, kind: str, message: str) -> None:
        self.memory.machine.require(self.state, condition, kind, message)


def _copy(call: Call) -> Value:
    to, source, length = call.pointer(0), call.pointer(1), call.integer(2)
    call.memory.copy(call.state, to, source, length)
    if "memcpy" in call.name and to.target is source.target:
        distance = magnitude(to.offset - source.offset)
        # clang also copies structs this way, and assigning one to itself is allowed.
        message = "calls memcpy on bytes that overlap, which only memmove allows"
        call.require((distance >= length) | eq(distance, 0), "overlap", message)
    return to


def _fill(call: Call) -> Value:
    source = Contents(filled(wrap(call.integer(1), 8)), call.memory.clean)
    call.memory.overwrite(call.state, call.pointer(0), call.integer(2), source, FALSE)
    return call.pointer(0)


def _memcmp(call: Call) -> Value:
    """C fixes only the sign of the result, and for bcmp not even that. The rest is unknown."""
    pointers, length = (call.pointer(0), call.pointer(1)), call.integer(2)
    a, b = (call.memory.bytes_at(call.state, p, length, "compares") for p in pointers)
    most = min(length.hi, *(p.target.size.hi for p in pointers if p.target))
    step = 32 if length.is_const else 1
    differ = less = FALSE
    for at in reversed(range(0, most, step)):
        x, y = (side.read_big(at, min(step, most - at)) for side in (a, b))
        here = (length > at) & ~eq(x, y)
        differ, less = here | differ, ite(here, x < y, less)
    fresh = call.memory.machine.fresh
    if call.name == "bcmp":
        return ite(differ, fresh(1, ones(32)), 0)
    return ite(differ, ite(less, fresh(1 << 31, ones(32)), fresh(1, ones(31))), 0)


def _bit_list(call: Call) -> list[Term]:
    return [bits.bits(call.integer(0), at, 1) for at in range(call.width)]


def _count_zeros(call: Call) -> Value:
    if call.integer(1) is not FALSE:
        call.require(nonzero(call.integer(0)), "arithmetic", TRAPS[8][1])
    ordered = _bit_list(call)[:: -1 if "ctlz" in call.name else 1]
    count = const(call.width)
    for at in reversed(range(call.width)):
        count = ite(ordered[at], at, count)
    return count


def _absolute(call: Call) -> Value:
    result = magnitude(signed(call.integer(0), call.width))
    if call.integer(1) is not FALSE:
        call.require(fits(result, call.width, True), "arithmetic", OVERFLOW)
    return result


def _funnel_shift(call: Call) -> Value:
    width = call.width
    both = concat(((call.integer(1), width), (call.integer(0), width)))
    amount = bits.divide_floor(call.integer(2), const(width))[1]
    return wrap(bits.shift_right(both, width - amount if "fshl" in call.name else amount), width)


def _with_overflow(call: Call) -> Value:
    op, width = call.name.split(".")[1], call.width
    a, b = (signed(call.integer(at), width) if op[0] == "s" else call.integer(at) for at in (0, 1))
    exact = RING[op[1:]](a, b)
    return wrap(exact, width), ~fits(exact, width, op[0] == "s")


def _extreme(call: Call) -> Value:
    op, a, b = call.name.split(".")[1], call.integer(0), call.integer(1)
    return ite(compare(op[0] + ("gt" if op[1:] == "max" else "lt"), a, b, call.width), a, b)


def _assume(call: Call) -> None:
    call.require(call.integer(0), "assumption", "promises with __builtin_assume what is false")


def _trap(call: Call) -> None:
    message = "fails an assert()" if call.name == "__assert_fail" else "stops the program"
    call.require(FALSE, "abort", message)


def _prefetch(call: Call) -> None:
    call.pointer(0)


Handler = Callable[[Call], Value | None]
INTRINSICS: dict[str, Handler] = {
    **dict.fromkeys(("memcpy", "memmove"), _copy),
    **dict.fromkeys(("ctlz", "cttz"), _count_zeros),
    **dict.fromkeys(("fshl", "fshr"), _funnel_shift),
    **dict.fromkeys(("smin", "smax", "umin", "umax"), _extreme),
    **dict.fromkeys(("trap", "debugtrap"), _trap),
    **{f"{sign}{op}.with.overflow": _with_overflow for sign in "su" for op in RING},
    "memset": _fill,
    "bswap": lambda call: bits.swap_bytes(call.integer(0), call.width // 8),
    "bitreverse": lambda call: concat((bit, 1) for bit in reversed(_bit_list(call))),
    "ctpop": lambda call: total(_bit_list(call)),
    "abs": _absolute,
    "expect": lambda call: call.integer(0),
    "assume": _assume,
    "prefetch": _prefetch,
    # The optimiser decides __builtin_constant_p later, so both answers must be right.
    "is.constant": lambda call: call.memory.machine.fresh(0, 1),
}
LIBC: dict[str, tuple[str, Handler]] = {
    **dict.fromkeys(("memcpy", "memmove"), ("ptr (ptr, ptr, i64)", _copy)),
    **dict.fromkeys(("memcmp", "bcmp"), ("i32 (ptr, ptr, i64)", _memcmp)),
    **dict.fromkeys(("exit", "_exit", "_Exit"), ("void (i32)", _trap)),
    "memset": ("ptr (ptr, i32, i64)", _fill),
    "abort": ("void ()", _trap),
    "__assert_fail": ("void (ptr, ptr, i32, ptr)", _trap),
}


def intrinsic_family(name: str) -> str:
    """llvm.memcpy.p0.p0.i64 is of the family memcpy."""
    parts = name.split(".")[1:]
    return ".".join(part for part in parts if not (part[0] in "ip" and part[1:].isdigit()))
