"""Supplies the lifetime markers that clang omits for compound literals and skipped declarations."""

from dataclasses import replace

from vigil.toolchain import ir
from vigil.toolchain.engine.flow import lifetime_marker

_VOID = ir.Type("void", "void")


def _marker(slot: ir.Register, starts: bool, beside: ir.Instruction) -> ir.Instruction:
    callee = ir.Symbol(f"llvm.lifetime.{'start' if starts else 'end'}.p0")
    operands = (ir.Constant("zero", _VOID), slot, callee)
    return ir.Instruction("call", _VOID, operands, (), where=beside.where)


def _sides(function: ir.Function, slot: ir.Register, inside: dict[int, bool]) -> dict[int, bool]:
    """Only accesses and calls count: clang gives jumps and clean-ups the scopes of other code."""
    routers = {ir.Register(i.result) for i in function.blocks[0] if i.name == "cleanup.dest.slot"}
    sides = {}
    for i in (instruction for block in function.blocks for instruction in block):
        plumbing = lifetime_marker(i) or ir.Symbol("llvm.ubsantrap") in i.operands
        plumbing = plumbing or any(router in i.operands for router in routers)
        if slot in i.operands:
            sides[i.result] = True
        elif i.op in ("load", "store", "call") and i.result in inside and not plumbing:
            sides[i.result] = inside[i.result]
    return sides


def with_lifetime(function: ir.Function, slot: ir.Register, inside: dict[int, bool]) -> ir.Function:
    """`inside` says, by their results, which instructions are written in the slot's block."""
    sides = _sides(function, slot, inside)
    known = [[sides[i.result] for i in block if i.result in sides] for block in function.blocks]
    known[0].insert(0, False)
    # A block that does not tell keeps the slot alive, if any way into it does.
    pending = [number for number, found in enumerate(known) if found and found[-1]]
    while pending:
        for target in function.blocks[pending.pop()][-1].blocks:
            if not known[target]:
                known[target].append(True)
                pending.append(target)
    blocks: list[list[ir.Instruction]] = []
    for block, found in zip(function.blocks, known, strict=True):
        alive = bool(found and found[0])
        blocks.append([])
        for instruction in block:
            if sides.get(instruction.result, alive) != alive:
                alive = not alive
                blocks[-1].append(_marker(slot, alive, instruction))
            blocks[-1].append(instruction)
    for source, found in enumerate(known):
        for target in dict.fromkeys(blocks[source][-1].blocks):
            alive = known[target][:1] == [True]
            stops = _only_stops(function.blocks[target], sides)
            if alive != (found[-1:] == [True]) and not stops:
                _mark_edge(blocks, source, target, _marker(slot, alive, blocks[source][-1]))
    return replace(function, blocks=tuple(map(tuple, blocks)))


def _only_stops(block: tuple[ir.Instruction, ...], sides: dict[int, bool]) -> bool:
    """The executor knows a failed check by the trap that its branch leads straight to."""
    return block[-1].op == "unreachable" and not any(i.result in sides for i in block)


def _mark_edge(
    blocks: list[list[ir.Instruction]], source: int, target: int, marker: ir.Instruction
) -> None:
    def redirected(i: ir.Instruction, old: int) -> ir.Instruction:
        return replace(i, blocks=tuple(len(blocks) if b == old else b for b in i.blocks))

    blocks[source][-1] = redirected(blocks[source][-1], target)
    blocks[target] = [redirected(i, source) if i.op == "phi" else i for i in blocks[target]]
    jump = ir.Instruction("br", _VOID, (), (), where=marker.where, blocks=(target,))
    blocks.append([marker, jump])
