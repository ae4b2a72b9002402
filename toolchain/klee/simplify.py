"""Leaves KLEE fewer paths: LLVM inlines the NF's functions, and turns small branches into selects.

What LLVM would be free to decide, or to take for granted, first becomes a call to the host.
"""

from collections.abc import Container

from vigil.toolchain import llvm
from vigil.toolchain.bitcode import run_passes
from vigil.toolchain.inlining import inline_by_force
from vigil.toolchain.klee import editing as e
from vigil.toolchain.klee.editing import Editor, intrinsic_of, is_pointer, operands
from vigil.toolchain.klee.faults import NUMBERED
from vigil.toolchain.klee.refusals import refuse_what_klee_gets_wrong
from vigil.toolchain.llvm import Ref

_LIBC = {
    **dict.fromkeys(("memcpy", "memmove"), "copy"),
    **dict.fromkeys(("abort", "exit", "_exit", "_Exit", "__assert_fail"), "abort"),
    "memset": "fill",
    "memcmp": "memcmp",
    "bcmp": "bcmp",
}
_SIGNED_ORDERS = {34: 38, 35: 39, 36: 40, 37: 41}  # ugt to sgt, and so on
_SIGNED_LESS = 40
_INLINE = b"always-inline,globaldce,function(sroa,early-cse,simplifycfg)"
_FOLD = b"function(sroa,early-cse,correlated-propagation,instsimplify,simplifycfg,adce)"
_MOST_ROUNDS = 12
_DESCRIPTOR_SIZE, _DESCRIPTOR_ALIGN = 16, 8


def _bind_undefined(editor: Editor, provided: Container[str]) -> None:
    """An NF must not reach the host's functions, or KLEE's, by declaring one."""
    c = llvm.api()
    declared = filter(c.IsDeclaration, llvm.walk(editor.module, "Function"))
    names = {f: llvm.name_of(f) for f in declared if not c.GetIntrinsicID(f)}
    others = [function for function, name in names.items() if name not in provided]
    for function in others:
        e.rename(function, "unbound")
    for function in others:
        name = _LIBC.get(names[function], "undefined")
        c.ReplaceAllUsesWith(function, editor.host_function(name, c.GlobalGetValueType(function)))
        c.DeleteFunction(function)


def _copy_arguments(editor: Editor, function: Ref) -> None:
    """KLEE does not copy a struct that is passed by value."""
    c, byval = llvm.api(), llvm.attribute_kind("byval")
    for index, parameter in enumerate(llvm.walk(function, "Param"), 1):
        if found := llvm.attributes(function, index, False).get(byval):
            type_ = c.GetTypeAttributeValue(found)
            editor.before(c.GetFirstInstruction(c.GetFirstBasicBlock(function)))
            c.ReplaceAllUsesWith(parameter, copy := c.BuildAlloca(editor.builder, type_, b""))
            c.BuildMemCpy(
                editor.builder, copy, 1, parameter, 1, editor.number(editor.size_of(type_))
            )
            c.RemoveEnumAttributeAtIndex(function, index, byval)


def _address_in(value: Ref) -> Ref | None:
    c = llvm.api()
    opcode = c.GetConstOpcode if c.IsAConstantExpr(value) else c.GetInstructionOpcode
    return c.GetOperand(value, 0) if opcode(value) == e.PTRTOINT else None


def compare_pointers(editor: Editor, comparison: Ref) -> None:
    c, sides = llvm.api(), operands(comparison)
    if not is_pointer(sides[0]):
        return
    predicate = c.GetICmpPredicate(comparison)
    is_equality = predicate in (e.EQ, e.NE)
    if not (is_equality and any(map(c.IsAConstantPointerNull, sides))):
        found = editor.call("differ" if is_equality else "distance", editor.int64, *sides)
        predicate = _SIGNED_ORDERS.get(predicate, predicate)
        editor.replace(
            comparison, c.BuildICmp(editor.builder, predicate, found, editor.number(0), b"")
        )


def _expose_intrinsic(editor: Editor, call: Ref) -> None:
    c, args = llvm.api(), operands(call)
    match intrinsic_of(call):
        case "ubsantrap":
            fault = f"trap {c.ConstIntGetZExtValue(args[0])}"
            editor.fail(fault if fault in NUMBERED else "instruction")
            editor.replace(call)
        case "trap" | "debugtrap":
            editor.fail("abort")
            editor.replace(call)
        case "assume":
            fault_number = editor.number(NUMBERED.index("assumption"))
            editor.call("check", editor.void, editor.cast(args[0], editor.int64), fault_number)
            editor.replace(call)
        case "is.constant":
            editor.replace(call, editor.cast(editor.call("either", editor.int64), editor.bit))
        case "abs":  # KLEE's own is wrong for over 64 bits
            zero = c.ConstNull(c.TypeOf(call))
            below = c.BuildICmp(editor.builder, _SIGNED_LESS, args[0], zero, b"")
            negated = c.BuildSub(editor.builder, zero, args[0], b"")
            editor.replace(call, c.BuildSelect(editor.builder, below, negated, args[0], b""))
        case "expect":
            editor.replace(call, args[0])
        case "lifetime.start" | "lifetime.end" | "prefetch":
            editor.replace(call)
        case "memcpy" | "memmove" | "memset" | "stacksave" | "stackrestore":
            pass
        case name if name and name not in e.PURE_INTRINSICS:
            editor.fail("instruction")


def _expose(editor: Editor, instruction: Ref) -> None:
    c = llvm.api()
    editor.before(instruction)
    match c.GetInstructionOpcode(instruction):
        case e.UNREACHABLE:
            editor.fail("unreachable")
        case e.ICMP:
            compare_pointers(editor, instruction)
        case e.SUB if c.TypeOf(instruction) == editor.int64:
            to, start = map(_address_in, operands(instruction))
            if to and start:
                editor.replace(instruction, editor.call("distance", editor.int64, to, start))
        case e.CALL:
            for index in range(1, c.GetNumArgOperands(instruction) + 1):
                c.RemoveCallSiteEnumAttribute(instruction, index, llvm.attribute_kind("byval"))
            _expose_intrinsic(editor, instruction)


def _is_harmless(instruction: Ref) -> bool:
    """Whether it can run where it would not have. At worst its result is poison, and unused."""
    c = llvm.api()
    opcode = c.GetInstructionOpcode(instruction)
    is_pure = intrinsic_of(instruction) in e.PURE_INTRINSICS
    return is_pure or opcode in (*e.ARITHMETIC, e.ICMP, e.SELECT, e.GEP)


def _hoist(editor: Editor, block: Ref) -> bool:
    """Moves the harmless start of a block into the one block that leads to it."""
    c, moved = llvm.api(), False
    ways_in = [c.GetUser(use) for use in llvm.walk(c.BasicBlockAsValue(block), "Use")]
    if len(ways_in) != 1 or c.GetInstructionOpcode(ways_in[0]) not in (e.BR, e.SWITCH):
        return False
    while _is_harmless(first := c.GetFirstInstruction(block)):
        c.InstructionRemoveFromParent(first)
        editor.before(ways_in[0])
        c.InsertIntoBuilder(editor.builder, first)
        moved = True
    return moved


def simplify(editor: Editor, entries: list[Ref], provided: Container[str]) -> None:
    c, module = llvm.api(), editor.module
    _bind_undefined(editor, provided)
    for function in llvm.walk(module, "Function"):
        if not c.IsDeclaration(function):
            _copy_arguments(editor, function)
            # So that a use of null is kept.
            llvm.add_attribute(function, llvm.FUNCTION_INDEX, "null_pointer_is_valid")
    for instruction in editor.instructions():
        _expose(editor, instruction)
    refuse_what_klee_gets_wrong(editor)
    for entry in entries:  # the host gives it a descriptor, but the NF may give it anything
        if is_pointer(c.GetFirstParam(entry)) and not c.GetFirstUse(entry):
            llvm.add_attribute(entry, 1, "dereferenceable", _DESCRIPTOR_SIZE)
            llvm.add_attribute(entry, 1, "align", _DESCRIPTOR_ALIGN)
    inline_by_force(module, entries, ())
    run_passes(module, _INLINE)
    for _ in range(_MOST_ROUNDS):
        run_passes(module, _FOLD)
        blocks = [b for f in llvm.walk(module, "Function") for b in llvm.walk(f, "BasicBlock")]
        if not sum(_hoist(editor, block) for block in blocks):
            break
