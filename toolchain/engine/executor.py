"""Runs functions on symbolic states. Branches fork, and meet again as early as they can."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from vigil.toolchain import ir
from vigil.toolchain.contracts import contracts, signature
from vigil.toolchain.engine.flow import Flow, analyse, lifetime_marker
from vigil.toolchain.engine.instructions import Instructions
from vigil.toolchain.engine.intrinsics import INTRINSICS, LIBC, TRAPS, Call, intrinsic_family
from vigil.toolchain.engine.library import call_library
from vigil.toolchain.engine.loops import Loop, possible
from vigil.toolchain.engine.machine import Machine, PathEndsError, UndeterminedError
from vigil.toolchain.engine.memory import Memory, Restriction
from vigil.toolchain.engine.stack import Frame
from vigil.toolchain.engine.state import RESULT, State, merge_all
from vigil.toolchain.engine.symbols import ONLY_KNOWN_CALLS
from vigil.toolchain.engine.values import Kind, Value
from vigil.validator.interface import Interface
from vigil.validator.search import Search
from vigil.validator.terms import FALSE, TRUE, Term, any_of, eq
from vigil.validator.trace import Severity

_MOST_CALLS = 128


@dataclass
class Activation:
    """One call in progress. States wait at blocks, and the earliest block runs next."""

    function: ir.Function
    frame: Frame
    waiting: dict[tuple[float, int], list[State]] = field(default_factory=dict)
    order: list[tuple[float, int]] = field(default_factory=list)
    loops: dict[int, Loop] = field(default_factory=dict)
    returned: list[State] = field(default_factory=list)

    def wait(self, state: State, block: int, position: float) -> None:
        # Of the loops that end at one block, the innermost goes round first.
        key = (position, -self.frame.flow.position[block])
        if key not in self.waiting:
            heapq.heappush(self.order, key)
        self.waiting.setdefault(key, []).append(state)


class Executor:
    memory_type = Memory
    host_functions: tuple[str, ...] = ()  # that a subclass's `external` knows

    def __init__(self, module: ir.Module, interface: Interface, entry: str, search: Search) -> None:
        self.module, self.search = module, search
        self.machine = Machine(entry)
        self.memory = self.memory_type(self.machine)
        intrinsics = (name for name in module.functions if name.startswith("llvm."))
        self._provided = {*intrinsics, *LIBC, *contracts(), *self.host_functions}
        self.instructions = Instructions(module, interface, self.memory, self._provided)
        self._flows: dict[ir.Function, Flow] = {}
        self._stack: list[Activation] = []
        self._tags = 0

    def call(self, function: ir.Function, state: State, args: list[Value]) -> list[State]:
        """The states in which the function returns. Each has only its RESULT for a register."""
        if function not in self._flows:
            self._flows[function] = self.analyse(function)
        if any(caller.function is function for caller in self._stack):
            if not possible(self.search, state.path.term):
                return []
            if len(self._stack) >= _MOST_CALLS:
                message = f"calls may nest more than {_MOST_CALLS} deep"
                self.machine.fail(state, "", message, "use a loop", Severity.UNFINISHED)
        below = self._stack[-1].frame.used if self._stack else 0
        active = Activation(function, Frame(self.memory, self._flows[function], below))
        restrictions = len(self.memory.restrictions)
        state = replace(state.fork(TRUE), registers={})
        self._stack.append(active)
        try:
            for parameter, value in zip(function.parameters, args, strict=True):
                state.registers[parameter.register] = self._pass(active, state, parameter, value)
            active.wait(state, 0, 0)
            self._run(active)
        finally:
            self._stack.pop()
            del self.memory.restrictions[restrictions:]
        return self.merge(active.returned, frozenset())

    def _pass(self, active: Activation, state: State, to: ir.Parameter, value: Value) -> Value:
        if not (to.copied or to.restrict or to.nonnull or to.reaches or to.align > 1):
            return value
        memory, pointer = self.memory, self.machine.pointer(state, value)
        memory.aligned(state, pointer, to.align, "passes")
        if to.copied:
            return active.frame.copy_argument(state, to, pointer)
        if to.nonnull:
            memory.alive(state, pointer, f"passes for `{to.name}`")
        if to.reaches:
            memory.access(state, pointer, to.reaches, False)
        if to.restrict and pointer.target:
            self._tags += 1
            memory.restrictions.append(Restriction(self._tags, to.name, pointer.target))
            return replace(pointer, restricts=pointer.restricts | {self._tags})
        return pointer

    def _run(self, active: Activation) -> None:
        flow = active.frame.flow
        blocks = {position: block for block, position in flow.position.items()}
        while active.order:
            self.search.solver.check_time()
            key = heapq.heappop(active.order)
            states, block = self.merge(active.waiting.pop(key), flow.pinned), blocks[-key[1]]
            if block in flow.loop_end:
                first_line = (i.where for i in active.function.blocks[block] if i.where)
                self.machine.where = next(first_line, None)
                states = self.at_loop(active, block, states, again=key[0] != -key[1])
            pending = [(state, 0) for state in states]
            while pending:
                pending += self._run_block(active, block, *pending.pop())

    def analyse(self, function: ir.Function) -> Flow:
        return analyse(function)

    def merge(self, states: list[State], pinned: frozenset[int]) -> list[State]:
        return merge_all(states, pinned)

    def at_loop(
        self, active: Activation, block: int, states: list[State], again: bool
    ) -> list[State]:
        """The states that go into a loop's first block, from before the loop or from its end."""
        if not again:
            active.loops[block] = Loop()
            return states
        return active.loops.setdefault(block, Loop()).again(self.machine, self.search, states)

    def _run_block(
        self, active: Activation, block: int, state: State, start: int
    ) -> list[tuple[State, int]]:
        """Runs to the block's end, or gives the states that the rest of it must run on."""
        body, at = active.function.blocks[block], start
        try:
            for at in range(start, len(body) - 1):
                instruction = body[at]
                self.instructions.visit(state, instruction, active.frame.flow)
                active.frame.begin(state, instruction)
                if instruction.op == "call":
                    after = self._call(active, state, instruction)
                    if after is not None:
                        return [(each, at + 1) for each in after]
                elif instruction.op != "phi":
                    self.instructions.execute(state, instruction, active.frame)
            at = len(body) - 1
            self._leave(active, block, state, body[at])
        except UndeterminedError as error:
            return [(state.fork(side), at) for side in error.args]
        except PathEndsError:
            pass
        return []

    def _call(
        self, active: Activation, state: State, instruction: ir.Instruction
    ) -> list[State] | None:
        """None, if the state simply goes on."""
        machine, value = self.machine, self.instructions.value
        if marker := lifetime_marker(instruction):
            active.frame.mark(state, marker, instruction.operands[1])
            return None
        self._check_defined(state, instruction.operands[-1])
        *args, callee = (value(state, operand) for operand in instruction.operands)
        if instruction.result in active.frame.flow.guarded:
            args[1] = FALSE  # the flag that makes a count of zeros undefined for 0
        target = self.memory.alive(state, machine.pointer(state, callee), "calls")
        if target.kind is not Kind.OPAQUE or target.symbol not in self.module.functions:
            machine.fail(state, "call", f"calls {target.label}, which is not a function")
        function = self.module.functions[target.symbol]
        if not function.blocks:
            result = self.external(
                active, Call(self.memory, state, instruction, function.name, args)
            )
            if result is not None:
                state.registers[instruction.result] = result
            return None
        self._check_type(state, instruction, function.name, function.signature)
        states = self.call(function, state, args)
        for after in states:
            result = after.registers.get(RESULT)
            after.registers = dict(state.registers)
            if result is not None:
                after.registers[instruction.result] = result
        return states

    def _check_defined(self, state: State, callee: ir.Operand) -> None:
        function = self.module.functions.get(callee.name) if isinstance(callee, ir.Symbol) else None
        if function and not function.blocks and function.name not in self._provided:
            self.machine.unsupported(state, f"a call to `{function.name}`", ONLY_KNOWN_CALLS)

    def _check_type(self, state: State, call: ir.Instruction, name: str, wanted: str) -> None:
        if "..." in wanted:
            self.machine.unsupported(state, f"`{name}`, with its variable arguments,")
        # clang calls what is declared as `f()` as if it had variable arguments.
        given = call.signature.replace("(...)", "()")
        if isinstance(call.operands[-1], ir.Symbol):
            given = given.replace(", ...", "")
        if given != wanted:
            self.machine.fail(state, "call", f"calls `{name}` as a function of another type")

    def external(self, active: Activation, call: Call) -> Value | None:
        state, name = call.state, call.name
        if name.startswith("llvm."):
            match intrinsic_family(name):
                case "stacksave":
                    return active.frame.save()
                case "stackrestore":
                    active.frame.restore(state, call.pointer(0))
                    return None
                case family if family in INTRINSICS:
                    return INTRINSICS[family](call)
            self.machine.unsupported(state, f"the builtin `{intrinsic_family(name)}`")
        if name in LIBC:
            self._check_type(state, call.instruction, name, LIBC[name][0])
            return LIBC[name][1](call)
        self._check_type(state, call.instruction, name, signature(contracts()[name]))
        return call_library(call)

    def _leave(self, active: Activation, block: int, state: State, last: ir.Instruction) -> None:
        machine, value = self.machine, self.instructions.value
        self.instructions.visit(state, last, active.frame.flow)
        match last.op:
            case "ret":
                state.registers = {RESULT: value(state, last.operands[0])} if last.operands else {}
                active.frame.release(state)
                active.returned.append(state)
            case "unreachable":
                machine.fail(state, "unreachable", "reaches code that it says is unreachable")
            case "br" | "switch":
                edges = list(self._edges(active, state, last))
                for condition, target in edges:
                    self._jump(
                        active, state.fork(condition) if len(edges) > 1 else state, block, target
                    )
            case _:
                machine.unsupported(state, last.name)

    def _edges(
        self, active: Activation, state: State, last: ir.Instruction
    ) -> Iterator[tuple[Term, int]]:
        if not last.operands:
            yield TRUE, last.blocks[0]
            return
        tested, *cases = (
            self.machine.integer(state, self.instructions.value(state, operand))
            for operand in last.operands
        )
        if last.op == "br":
            yes, no = last.blocks
            for holds, good, bad in ((tested, yes, no), (~tested, no, yes)):
                if trap := _trap_at(active.function.blocks[bad][0]):
                    self.machine.require(state, holds, *trap)
                    yield TRUE, good
                    return
            conditions = [tested, ~tested]
        else:
            hits = [eq(tested, case) for case in cases]
            conditions = [~any_of(hits), *hits]
        by_target: dict[int, Term] = {}
        for condition, target in zip(conditions, last.blocks, strict=True):
            by_target[target] = by_target.get(target, FALSE) | state.path.simplify(condition)
        yield from ((when, target) for target, when in by_target.items() if when is not FALSE)

    def _jump(self, active: Activation, state: State, source: int, target: int) -> None:
        flow = active.frame.flow
        try:
            state.registers |= {
                phi.result: self.instructions.value(state, phi.operands[phi.blocks.index(source)])
                for phi in active.function.blocks[target]
                if phi.op == "phi"
            }
        except PathEndsError:
            return
        live = flow.live[target]
        state.registers = {n: value for n, value in state.registers.items() if n in live}
        backwards = flow.position[target] <= flow.position[source]
        active.wait(
            state, target, flow.loop_end[target] + 0.5 if backwards else flow.position[target]
        )


def _trap_at(first: ir.Instruction) -> tuple[str, str] | None:
    """What has gone wrong, if a block is only there to stop the program after a failed check."""
    match first.operands:
        case (ir.Constant("int", _, number), ir.Symbol("llvm.ubsantrap")):
            return TRAPS.get(number)
    return None
