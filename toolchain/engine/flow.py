"""What is worked out about a function before it runs: block order, loops and live registers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from vigil.toolchain import ir


@dataclass(frozen=True)
class Flow:
    position: dict[int, int]  # blocks run in this order, so that the arms of a branch meet
    loop_end: dict[int, int]  # for each loop's first block, the position of its last
    live: list[set[int]]  # the registers that matter once each block's phis are set
    variables: dict[int, ir.Instruction]  # scalar allocas whose address is never taken
    static: set[int]  # allocas of a fixed size that run once
    scoped: set[int]  # allocas that exist only between lifetime markers
    pinned: frozenset[int]  # the variable through which clang routes `break` and `return`
    dereferenced: set[int]  # pointers that the very next instruction goes through
    guarded: set[int]  # counts of zero bits whose result is not chosen when their input is 0
    definitions: dict[int, ir.Instruction]


def lifetime_marker(instruction: ir.Instruction) -> str:
    """Which marker it is, "start" or "end", if it is one."""
    callee = instruction.operands[-1] if instruction.op == "call" else None
    name = callee.name if isinstance(callee, ir.Symbol) else ""
    return name.split(".")[2] if name.startswith("llvm.lifetime.") else ""


def _registers(instruction: ir.Instruction) -> Iterator[tuple[int, int]]:
    for at, operand in enumerate(instruction.operands):
        if isinstance(operand, ir.Register):
            yield at, operand.number


def _is_fixed_alloca(instruction: ir.Instruction) -> bool:
    return instruction.op == "alloca" and isinstance(instruction.operands[0], ir.Constant)


def _variables(instructions: list[ir.Instruction]) -> dict[int, ir.Instruction]:
    found = {
        i.result: i
        for i in instructions
        if i.op == "alloca"
        and i.subject
        and i.subject.kind in ("int", "ptr")
        and getattr(i.operands[0], "value", 0) == 1
    }
    for instruction in instructions:
        for at, number in _registers(instruction):
            if number in found and not lifetime_marker(instruction):
                slot = found[number]
                loads = instruction.op == "load" and instruction.type == slot.subject
                stores = (instruction.op, at) == ("store", 1)
                stores = stores and instruction.operand_types[0] == slot.subject
                if not (loads or stores) or instruction.align > slot.align:
                    del found[number]
    return found


def _guarded(definitions: dict[int, ir.Instruction]) -> Iterator[int]:
    """For ffs and clzg, clang counts first, and then selects another result if x is 0."""
    uses = Counter(number for i in definitions.values() for _, number in _registers(i))

    def only_use(operand: ir.Operand) -> ir.Instruction | None:
        if isinstance(operand, ir.Register) and uses[operand.number] == 1:
            return definitions.get(operand.number)
        return None

    for select in (i for i in definitions.values() if i.op == "select"):
        test, source = only_use(select.operands[0]), only_use(select.operands[2])
        while source and source.op in ("add", "trunc", "zext", "sext"):
            source = only_use(source.operands[0])
        if test and source and source.op == "call" and test.flags == {"eq"}:
            match *test.operands, *source.operands:
                case tested, ir.Constant("int", _, 0), counted, _, ir.Symbol(name):
                    if tested == counted and name.startswith(("llvm.ctlz.", "llvm.cttz.")):
                        yield source.result


def _components(blocks: list[int], successors: list[tuple[int, ...]]) -> list[list[int]]:
    """Strongly connected components in topological order (Kosaraju), each entry block first."""
    inside, finished, seen = set(blocks), [], set()
    before: dict[int, list[int]] = {block: [] for block in blocks}

    def visit(block: int) -> None:
        seen.add(block)
        for target in reversed(successors[block]):
            if target in inside:
                before[target].append(block)
                if target not in seen:
                    visit(target)
        finished.append(block)

    for block in blocks:
        if block not in seen:
            visit(block)
    components = []
    for root in reversed(finished):
        if root in inside:
            inside.remove(root)
            components.append([root])
            for block in components[-1]:
                fresh = [source for source in dict.fromkeys(before[block]) if source in inside]
                inside.difference_update(fresh)
                components[-1] += fresh
    return components


def _order(successors: list[tuple[int, ...]]) -> tuple[dict[int, int], dict[int, int]]:
    """A weak topological order: each loop's blocks stand together, before its exits."""
    position: dict[int, int] = {}
    loop_end: dict[int, int] = {}

    def place(blocks: list[int]) -> None:
        for head, *rest in _components(blocks, successors):
            position[head] = len(position)
            if rest or head in successors[head]:
                place(sorted(rest))
                loop_end[head] = len(position) - 1

    place(list(range(len(successors))))
    return position, loop_end


def _liveness(function: ir.Function, variables: dict[int, ir.Instruction]) -> list[set[int]]:
    blocks = function.blocks
    used: list[set[int]] = [set() for _ in blocks]
    killed: list[set[int]] = [set() for _ in blocks]
    for number, body in enumerate(blocks):
        for instruction in body:
            if instruction.op == "phi":
                continue
            starts = lifetime_marker(instruction) == "start"
            for at, register in _registers(instruction):
                if starts or (register in variables and (instruction.op, at) == ("store", 1)):
                    killed[number].add(register)
                elif register in variables and instruction.op != "load":
                    continue
                elif register not in killed[number]:
                    used[number].add(register)
            killed[number].add(instruction.result)
    live, changed = [set(registers) for registers in used], True
    while changed:
        changed = False
        for number in reversed(range(len(blocks))):
            after: set[int] = set()
            for target in blocks[number][-1].blocks:
                phis = [i for i in blocks[target] if i.op == "phi"]
                after |= live[target] - {phi.result for phi in phis}
                after |= {
                    r for phi in phis for at, r in _registers(phi) if phi.blocks[at] == number
                }
            if new := after - killed[number] - live[number]:
                live[number] |= new
                changed = True
    return live


def analyse(function: ir.Function) -> Flow:
    instructions = [instruction for body in function.blocks for instruction in body]
    variables = _variables(instructions)
    definitions = {instruction.result: instruction for instruction in instructions}
    starts = (i for i in instructions if lifetime_marker(i) == "start")
    return Flow(
        *_order([body[-1].blocks for body in function.blocks]),
        _liveness(function, variables),
        variables,
        {i.result for i in takewhile(_is_fixed_alloca, function.blocks[0])},
        {register for start in starts for _, register in _registers(start)},
        frozenset(n for n, slot in variables.items() if slot.name == "cleanup.dest.slot"),
        {
            first.result
            for first, second in pairwise(instructions)
            if second.op in ("load", "store") and second.operands[-1] == ir.Register(first.result)
        },
        set(_guarded(definitions)),
        definitions,
    )
