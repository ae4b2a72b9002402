"""The engine, made deductive: a loop with an invariant runs once, from any state that meets it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vigil.toolchain import ir
from vigil.toolchain.engine.executor import Activation, Executor
from vigil.toolchain.engine.flow import Flow
from vigil.toolchain.engine.intrinsics import LIBC, Call
from vigil.toolchain.engine.machine import Machine, PathEndsError, UndeterminedError
from vigil.toolchain.engine.memory import Memory
from vigil.toolchain.engine.path import Path
from vigil.toolchain.engine.state import Contents, State, merge_all
from vigil.toolchain.engine.values import Kind, Object, Pointer, Value
from vigil.toolchain.libproof.annotations import Annotations, Said
from vigil.toolchain.libproof.clauses import Clause, Goal
from vigil.toolchain.libproof.layouts import Layout, Unknown, integers
from vigil.toolchain.libproof.views import Array, Names
from vigil.validator.bits import ones
from vigil.validator.errors import UndecidedError
from vigil.validator.interface import PORTS_SETTING, Interface
from vigil.validator.search import Search
from vigil.validator.smtlib import BitVectors, Encoding, Integers, LinearIntegers
from vigil.validator.solver import Solver
from vigil.validator.spec import values as spec
from vigil.validator.spec.contracts import Parameter
from vigil.validator.terms import FALSE, TRUE, Term, eq

_NO_NF = Interface((PORTS_SETTING,), (), (), ())


@dataclass(frozen=True)
class _Turn:
    """The start of the one turn of a loop that stands for all."""

    state: State
    was: Names
    changed: list[Object]
    variant: spec.Value


class CallersMemory(Memory):
    """A caller may give one object as both an input and an output, so inputs are read first."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.inputs: set[Object] = set()
        self.outputs: dict[Object, Contents] = {}  # as they were at the call

    def check_order(self, state: State) -> None:
        if any(state.memory[target] is not at_call for target, at_call in self.outputs.items()):
            self.machine.fail(state, "", "reads an input after it has written an output")

    def access(
        self, state: State, pointer: Pointer, size: Term | int, write: bool, align: int = 1
    ) -> tuple[Object, Contents]:
        if pointer.target in self.inputs:
            self.check_order(state)
        return super().access(state, pointer, size, write, align)

    def copy(self, state: State, to: Pointer, source: Pointer, length: Term) -> None:
        if source.target in self.inputs and to.target in self.outputs:
            self.machine.fail(state, "", "copies an input to an output, which may overlap it")
        super().copy(state, to, source, length)


def _sees_addresses(instruction: ir.Instruction) -> bool:
    operands = instruction.operands
    if instruction.op == "icmp" and instruction.operand_types[0].kind == "ptr":
        return not any(isinstance(o, ir.Constant) and o.kind == "zero" for o in operands)
    inner = any(_sees_addresses(o) for o in operands if isinstance(o, ir.Instruction))
    return inner or instruction.op == "ptrtoint" or "restrict" in instruction.flags


class Verifier(Executor):
    memory_type = CallersMemory
    memory: CallersMemory
    # Here the caller's objects are apart, and records have a made-up size. Neither need be so.
    has_real_addresses = False

    def __init__(self, module: ir.Module, annotations: Annotations, solver: Solver) -> None:
        super().__init__(module, _NO_NF, "libVig", Search(_NO_NF, solver))
        self.annotations = annotations
        self.encodings: Sequence[Encoding] = (LinearIntegers(), Integers(), BitVectors())
        if annotations.texts("SOLVE_AS") == ["bits"]:
            self.encodings = (BitVectors(), Integers())
        self.small = TRUE  # what bounds the table in a counterexample
        self.facts: list[Clause] = []
        self.layouts: dict[Object, Layout] = {}
        self.structs: dict[Object, spec.Value] = {}  # the caller's, which the C only reads
        self.own_names: dict[str, spec.Value] = {}  # for the proof file, of this function alone
        self._goals: list[Goal] = []
        self._hazards_seen = 0
        self._forgotten: list[range] = []
        self._turns: dict[tuple[int, int], list[_Turn]] = {}

    def goals(self) -> list[Goal]:
        """So far. The engine's hazards join them here, before any later fact is known."""
        for hazard in self.machine.hazards[self._hazards_seen :]:
            name = "it never " + hazard.message.format(*("N" for _ in hazard.numbers))
            clause = Clause((), ~hazard.condition, name, hazard.where)
            self._goals.append(Goal(clause, len(self.facts), is_hazard=True))
        self._hazards_seen = len(self.machine.hazards)
        return self._goals

    def demand(self, state: State, clause: Clause) -> None:
        self.goals().append(Goal(clause.given(state.path.term), len(self.facts)))

    def assume(self, state: State, clause: Clause) -> None:
        self.goals()
        self.facts.append(clause.given(state.path.term))

    def forget(self, first: int) -> None:
        """The facts from this one on are of no use to goals that come after the next fact."""
        self._forgotten.append(range(first, len(self.facts)))

    def facts_of(self, goal: Goal) -> list[Clause]:
        gone = {at for span in self._forgotten if span.stop < goal.facts for at in span}
        return [fact for at, fact in enumerate(self.facts[: goal.facts]) if at not in gone]

    def names(self, state: State) -> dict[str, spec.Value]:
        """What a proof file can name in a state, besides the C's variables."""
        return dict(self.own_names)

    def argument(self, state: State, parameter: Parameter) -> tuple[Value, spec.Value]:
        """An argument of a kind that only a subclass knows, for the C and for the contract."""
        raise UndecidedError(f"a parameter cannot be of the kind {parameter.kind} here")

    def view(self, state: State, value: Value) -> spec.Value | None:
        """A C value as a proof file sees it. An array of no known type is taken for uint32_t."""
        if isinstance(value, Pointer) and value.target:
            if value.target in self.structs:
                return self.structs[value.target]
            contents = state.memory.get(value.target) or self.memory.fixed.get(value.target)
            layout = self.layouts.get(value.target, integers(4))
            return Array(value.target, contents, value.offset, layout) if contents else None
        return value if isinstance(value, Term) else None

    def analyse(self, function: ir.Function) -> Flow:
        """An invariant may name a variable that the C has finished with."""
        sees = any(_sees_addresses(i) for block in function.blocks for i in block)
        if any(p.restrict for p in function.parameters) or (sees and not self.has_real_addresses):
            raise UndecidedError(f"{function.name} depends on where objects lie in memory")
        flow = super().analyse(function)
        if not any(self._invariant(function, flow, block) for block in flow.loop_end):
            return flow
        return replace(flow, live=[live | flow.static - flow.pinned for live in flow.live])

    def external(self, active: Activation, call: Call) -> Value | None:
        """Two functions that each assumed the other's contract would prove anything."""
        if not call.name.startswith("llvm.") and call.name not in LIBC:
            raise UndecidedError(f"it calls {call.name}, which it may not here")
        return super().external(active, call)

    def demand_data(self, state: State, target: Object, offset: Term, length: Term) -> None:
        """The next call takes these bytes for numbers, so none may be unset or a pointer's."""
        at = self.machine.fresh(0, max(length.hi - 1, 0))
        if (shadow := state.memory[target].shadow) is not self.memory.clean:
            plain = (at >= length) | eq(shadow.read(offset + at), 0)
            self.demand(state, Clause((), plain, f"it leaves only numbers in {target.label}"))

    def merge(self, states: list[State], pinned: frozenset[int]) -> list[State]:
        """Paths that write differently stay apart: several small goals beat one large one."""
        groups: dict[object, list[State]] = {}
        for state in states:
            lasting = (c for target, c in state.memory.items() if target in self.layouts)
            groups.setdefault(tuple(map(id, lasting)), []).append(state)
        return [merged for group in groups.values() for merged in merge_all(group, pinned)]

    def _invariant(self, function: ir.Function, flow: Flow, block: int) -> str | None:
        """loop_f for a function's only loop, and else loop_f_1 and so on, in the order of the C."""
        heads = sorted(flow.loop_end)
        name = f"loop_{function.name}" + (f"_{heads.index(block) + 1}" if len(heads) > 1 else "")
        return None if self.annotations.parameters(name) is None else name

    def _variables(self, flow: Flow, state: State) -> dict[str, spec.Value]:
        slots = (flow.definitions[number] for number in sorted(flow.static))
        found = {
            slot.name.removesuffix(".addr"): self.view(state, state.registers[slot.result])
            for slot in slots
            if slot.result in state.registers
        }
        return {name: value for name, value in found.items() if value is not None}

    def _say(self, name: str, flow: Flow, state: State, was: Names) -> Said:
        known = self._variables(flow, state) | {"was": was}
        wanted = self.annotations.parameters(name) or []
        if missing := [parameter for parameter in wanted if parameter not in known]:
            raise UndecidedError(f"{name} names `{missing[0]}`, which the C does not have there")
        return self.annotations.call(name, [known[p] for p in wanted], self.names(state))

    def at_loop(
        self, active: Activation, block: int, states: list[State], again: bool
    ) -> list[State]:
        flow = active.frame.flow
        if (name := self._invariant(active.function, flow, block)) is None:
            return super().at_loop(active, block, states, again)
        try:
            return self._at_invariant(name, active, block, states, again)
        except (PathEndsError, UndeterminedError):
            # The caller would take this to be about all the paths of the call, and drop them.
            raise UndecidedError(f"{name} cannot be stated on some path") from None

    def _at_invariant(
        self, name: str, active: Activation, block: int, states: list[State], again: bool
    ) -> list[State]:
        flow, key = active.frame.flow, (id(active), block)
        if again:
            for state in states:
                turns = [turn for turn in self._turns[key] if _descends(state, turn.state)]
                if len(turns) != 1:
                    raise UndecidedError(f"paths that entered {name} apart have merged in it")
                self._end_turn(name, flow, state, turns[0])
            return []
        self._turns[key] = [self._start_turn(name, active, block, state) for state in states]
        return [turn.state.fork(TRUE) for turn in self._turns[key]]

    def _assigned(self, active: Activation, block: int) -> Iterator[ir.Instruction]:
        """The variables that a loop stores to."""
        flow, blocks = active.frame.flow, active.function.blocks
        inside = [
            b
            for b, at in flow.position.items()
            if flow.position[block] <= at <= flow.loop_end[block]
        ]
        entered = (t for b, body in enumerate(blocks) if b not in inside for t in body[-1].blocks)
        if blocks[block][0].op == "phi" or set(entered) & set(inside) != {block}:
            raise UndecidedError("a loop with an invariant must be a plain `for` or `while`")
        for instruction in (i for b in inside for i in blocks[b] if i.op == "store"):
            address = instruction.operands[1]
            if isinstance(address, ir.Register) and address.number in flow.variables:
                yield flow.variables[address.number]

    def _start_turn(self, name: str, active: Activation, block: int, state: State) -> _Turn:
        flow, machine = active.frame.flow, self.machine
        was = Names("the state before the loop", self._variables(flow, state) | self.names(state))
        said = self._say(name, flow, state, was)
        changed = [array.target for array in said.changes]
        for clause in said.clauses:
            self.demand(state, replace(clause, name=f"on entry: {clause.name}"))
        for slot in self._assigned(active, block):
            value = state.registers.pop(slot.result, None)
            if isinstance(value, Pointer):
                raise UndecidedError(f"a loop with an invariant moves the pointer `{slot.name}`")
            if isinstance(value, Term) and slot.subject and slot.result not in flow.pinned:
                state.registers[slot.result] = machine.fresh(0, ones(slot.subject.width))
        for array in said.changes:
            target = array.target
            if target.kind is not Kind.WRITABLE:
                raise UndecidedError(f"{name} changes {target.label}, which is not writable")
            self.memory.require_data(state, target, FALSE, target.size, "loops over")
            unknown = Unknown(machine.fresh(0, 1).param.name, array.layout)
            state.memory[target] = Contents(unknown, self.memory.clean)
        said = self._say(name, flow, state, was)
        for clause in said.clauses:
            self.assume(state, clause)
        return _Turn(state, was, changed, said.result)

    def _end_turn(self, name: str, flow: Flow, state: State, turn: _Turn) -> None:
        for target, before in turn.state.memory.items():
            after = state.memory.get(target)
            kept_clean = target in turn.changed and after and after.shadow is self.memory.clean
            if after is not before and not kept_clean:
                raise UndecidedError(f"{name} does not declare that it changes {target.label}")
        for number, value in turn.state.registers.items():
            if isinstance(value, Term) and not isinstance(state.registers.get(number), Term):
                raise UndecidedError(f"a variable of {name} is unset after a turn")
        said = self._say(name, flow, state, turn.was)
        for clause in said.clauses:
            self.demand(state, replace(clause, name=f"after a turn: {clause.name}"))
        if not isinstance(said.result, Term) or not isinstance(turn.variant, Term):
            raise UndecidedError(f"{name} must return a number that each turn makes smaller")
        smaller = (turn.variant >= 0) & (said.result < turn.variant)
        self.demand(state, Clause((), smaller, "the loop ends", self.machine.where))


def _descends(state: State, earlier: State) -> bool:
    path: Path | None = state.path
    while path and path is not earlier.path:
        path = path.parent
    return path is not None
