"""Chooses what to inline, within the stack that the proof assumes and a size that clang bears."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import inf

from vigil.toolchain import llvm
from vigil.toolchain.engine.stack import MOST_STACK
from vigil.toolchain.llvm import Ref

_MOST_INSTRUCTIONS = 50_000  # of a function that is inlined by force
_MOST_GROWTH = 4  # of the whole module, in such functions
_CONSTANT_INT = 18


def is_own(symbol: Ref) -> bool:
    """Whether it is the NF's, by the names that linker.py leaves."""
    return llvm.name_of(symbol).startswith(("nf.", "nf_", "vig_declare_"))


def instructions(function: Ref) -> Iterator[Ref]:
    for block in llvm.walk(function, "BasicBlock"):
        yield from llvm.walk(block, "Instruction")


def _calls(function: Ref) -> Iterator[Ref]:
    return filter(llvm.api().IsACallInst, instructions(function))


def _copied_types(holder: Ref, count: int, is_call: bool) -> Iterator[Ref]:
    """Of the structs that are passed by value."""
    for index in range(1, count + 1):
        if found := llvm.attributes(holder, index, is_call).get(llvm.attribute_kind("byval")):
            yield llvm.api().GetTypeAttributeValue(found)


def _frame(module: Ref, function: Ref) -> float:
    """The bytes of its locals, and of the structs that it takes or passes by value."""
    c, size = llvm.api(), 0.0
    size_of = partial(c.ABISizeOfType, c.GetModuleDataLayout(module))
    for each in instructions(function):
        if c.IsACallInst(each):
            size += sum(map(size_of, _copied_types(each, c.GetNumArgOperands(each), True)))
        elif c.IsAAllocaInst(each):
            if c.GetValueKind(count := c.GetOperand(each, 0)) != _CONSTANT_INT:
                return inf
            size += c.ConstIntGetZExtValue(count) * size_of(c.GetAllocatedType(each))
            size += c.GetAlignment(each)
    return size + float(sum(map(size_of, _copied_types(function, c.CountParams(function), False))))


class _Totals(dict[Ref, float]):
    """Each function's cost, with a copy of a callee at each call that is followed."""

    def __init__(self, cost: Callable[[Ref], float], follows: Callable[[Ref], bool]) -> None:
        self._cost, self._follows = cost, follows

    def weigh(self, function: Ref) -> float:
        c = llvm.api()
        self[function] = inf  # it stays so for a recursive one
        callees = filter(c.IsAFunction, map(c.GetCalledValue, _calls(function)))
        self[function] = self._cost(function) + sum(self[f] for f in callees if self._follows(f))
        return self[function]

    __missing__ = weigh


def keep_frames_apart(module: Ref) -> None:
    """The proof counts a function's locals once for each call in progress. Inlined, they may take
    room for each place that calls it, and in each level of a recursion. Where that could be too
    much, no function of the NF's that has locals is inlined, even if it asks to be."""
    c, always = llvm.api(), llvm.attribute_kind("alwaysinline")
    own = [f for f in llvm.walk(module, "Function") if is_own(f) and not c.IsDeclaration(f)]
    frames = {function: _frame(module, function) for function in own}

    def cost(function: Ref) -> float:
        if function not in frames:
            return 0
        is_plain = all(c.IsAFunction(c.GetCalledValue(call)) for call in _calls(function))
        return frames[function] if is_plain else inf

    stacks = _Totals(cost, lambda _: True)
    if sum(stacks[f] for f in own if not llvm.name_of(f).startswith("nf.")) <= MOST_STACK:
        return
    for function in own:
        for call in _calls(function):
            c.RemoveCallSiteEnumAttribute(call, llvm.FUNCTION_INDEX, always)
        if frames[function]:
            c.RemoveEnumAttributeAtIndex(function, llvm.FUNCTION_INDEX, always)
            llvm.add_attribute(function, llvm.FUNCTION_INDEX, "noinline")


def _may_inline(function: Ref) -> bool:
    attributes = llvm.attributes(function, llvm.FUNCTION_INDEX, False)
    return not llvm.api().IsDeclaration(function) and not any(
        llvm.attribute_kind(name) in attributes for name in ("noinline", "cold")
    )


def inline_by_force(module: Ref, roots: Iterable[Ref], others: Iterable[Ref]) -> None:
    """Marks the roots, all that they call, and the others: each that is small enough, or none if
    the module would grow too much."""

    def share(function: Ref) -> float:
        count = sum(1 for _ in instructions(function))
        return count / _MOST_INSTRUCTIONS + _frame(module, function) / MOST_STACK

    weights = _Totals(share, _may_inline)
    for root in roots:
        weights.weigh(root)
    chosen = {*weights, *others}
    forced = {function for function in chosen if _may_inline(function) and weights[function] < 1}
    grown = _Totals(share, forced.__contains__)
    left = [function for function in llvm.walk(module, "Function") if function not in forced]
    callees = (llvm.api().GetCalledValue(call) for each in left for call in _calls(each))
    if sum(grown[callee] for callee in callees if callee in forced) <= _MOST_GROWTH:
        for function in forced:
            llvm.add_attribute(function, llvm.FUNCTION_INDEX, "alwaysinline")
