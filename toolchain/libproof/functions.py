"""The goals that make a function with no table meet its contract."""

from collections.abc import Iterator

from vigil.toolchain import ir
from vigil.toolchain.engine.path import Path
from vigil.toolchain.engine.state import Contents, State
from vigil.toolchain.engine.values import Kind, Object, Pointer, Value
from vigil.toolchain.ir import POINTER
from vigil.toolchain.libproof.annotations import Annotations
from vigil.toolchain.libproof.arguments import Arguments, Case
from vigil.toolchain.libproof.clauses import Clause
from vigil.toolchain.libproof.layouts import Types
from vigil.toolchain.libproof.packets import HOST_SIZE, Packet, any_packet
from vigil.toolchain.libproof.searches import FIND, Find
from vigil.toolchain.libproof.verifier import Verifier
from vigil.toolchain.libproof.views import Struct
from vigil.validator import interface
from vigil.validator.bits import wrap
from vigil.validator.buffers import Computed, Stored, shifted
from vigil.validator.fan_out import positions
from vigil.validator.interface import LOG_ROOM, MAX_FRAME, NOW, PORT
from vigil.validator.models import Substitution
from vigil.validator.solver import Solver
from vigil.validator.spec import values as spec
from vigil.validator.spec.contracts import Contract, Effect, Parameter, Situation
from vigil.validator.terms import FALSE, TRUE, Function, Term, const, eq, total, unknown
from vigil.validator.trace import Sent

Claims = Iterator[tuple[str, Term]]
_ANY_BYTE = unknown("any byte", 0, MAX_FRAME - 1)
_FRAMES = unknown("frames emitted", 0, interface.MAX_EMITS)
_RECORDS = unknown("records logged", 0, interface.MAX_LOGS)
# What host.h has the host promise.
_STEP_INPUTS = {"vig_step_time": [(0, 8, NOW)], "vig_step_log_room": [(0, 4, LOG_ROOM)]}
_HOST_SETS = _STEP_INPUTS | {"vig_sent": [(0, 4, _FRAMES), (4, 4, _RECORDS)]}


class FunctionVerifier(Verifier):
    """The file's globals hold anything, but for what the host sets."""

    def __init__(
        self, module: ir.Module, types: Types, annotations: Annotations, solver: Solver
    ) -> None:
        super().__init__(module, annotations, solver)
        self._types = types
        self._globals: dict[str, Object] = {}
        self._lasting: list[Object] = []
        self._moved: list[Packet] = []

    def _anything(self, state: State, name: str, size: Term | int, align: int) -> Object:
        target = self.machine.allocate(f"`{name}`", size, align, Kind.WRITABLE)
        state.memory[target] = Contents(Computed(Function(name, 0, 255)), self.memory.clean)
        self._lasting.append(target)
        return target

    def _start(self) -> State:
        state = State(Path(None, TRUE), {}, {}, {})
        for name, variable in self.module.globals.items():
            if variable.value is not None and not variable.constant:
                target = self._globals[name] = self._anything(
                    state, name, variable.type.size, variable.align
                )
                self.instructions.symbols.provide(name, target)
                data = state.memory[target].data
                for offset, size, value in _HOST_SETS.get(name, ()):
                    data = Stored(data, const(offset), size, value)
                state.memory[target] = Contents(data, self.memory.clean)
        return state

    def argument(self, state: State, parameter: Parameter) -> tuple[Value, spec.Value]:
        if parameter.kind == "Counter":
            return Pointer(self._anything(state, "counter", 8, 8)), spec.NONE
        if parameter.kind not in ("Packet", "MovedPacket"):
            return super().argument(state, parameter)
        moves = parameter.kind == "MovedPacket"
        given = any_packet(self, self._types, state, moves)
        self._moved += [given] if moves else []
        return Pointer(given.holder), given.view

    def _packet_claims(self, state: State) -> Claims:
        for moved in self._moved:
            holder, buffer, view = moved.holder, moved.buffer, moved.view
            layout, left = self._types.named("vig_packet"), state.memory[buffer]
            self.memory.require_data(state, holder, const(8), const(layout.size - 8), "leaves")
            field = Struct(state.memory[holder], FALSE, layout).field
            data = self.machine.pointer(state, self.memory.load(state, Pointer(holder), POINTER, 8))
            placed = const(data.target is buffer) & eq(data.offset, field("host_offset"))
            placed &= eq(wrap(data.offset, 1), 0) & (data.offset + field("len") <= HOST_SIZE)
            kept = eq(field("host_size"), HOST_SIZE) & eq(field("port"), PORT)
            yield "the frame is where *pkt says, at an even address", placed & kept
            yield "the frame has the contract's length", eq(field("len"), view.store.length)
            at = data.offset + _ANY_BYTE
            same = eq(left.data.read(at), view.store.buffer.read(_ANY_BYTE)) & eq(
                left.shadow.read(at), 0
            )
            yield "the frame has the contract's bytes", (field("len") <= _ANY_BYTE) | same

    def _outbox(self, state: State, stream: int, place: Term) -> tuple[Term, Sent]:
        """How many frames (stream 0) or records (1) vig_sent holds, and the one at a place."""
        outbox, data = (
            self.module.globals["vig_sent"].type,
            state.memory[self._globals["vig_sent"]].data,
        )
        slot = outbox.members[2 + stream].members[0]
        *port, length, first = (
            outbox.offsets[2 + stream] + place * slot.size + o for o in slot.offsets
        )
        item = Sent(
            TRUE,
            shifted(data, first),
            data.read(length, 2),
            data.read(port[0], 2) if port else None,
        )
        return data.read(outbox.offsets[stream], 4), item

    def _sent_claims(self, start: State, state: State, effect: Effect) -> Claims:
        if "vig_sent" not in self._globals:
            yield "it sends nothing", const(not effect.emitted and not effect.logs)
            return
        yield (
            "the outbox stays initialised",
            const(state.memory[self._globals["vig_sent"]].shadow is self.memory.clean),
        )
        for stream, (items, most) in enumerate(
            [(effect.emitted, _FRAMES.hi), (effect.logs, _RECORDS.hi)]
        ):
            place = unknown("any place", 0, most - 1)
            (before, old), (after, new) = (self._outbox(s, stream, place) for s in (start, state))
            right = eq(after, before + total(item.when for item in items)) & (after <= most)
            yield "it sends as many as the contract does", right
            yield (
                "what was sent before stays",
                (place >= before) | (old.length > MAX_FRAME) | _same(new, old),
            )
            for item, position in zip(items, positions([i.when for i in items]), strict=True):
                yield (
                    "it sends what the contract does",
                    ~(item.when & eq(place, before + position)) | _same(new, item),
                )

    def prove(self, function: ir.Function, contract: Contract, case: Case) -> list[State]:
        start = self._start()
        arguments = Arguments(self, start, contract, case)
        situation = Situation(unknown("in nf_process", 0, 1), {}, _FRAMES, _RECORDS)
        effect = contract.apply(arguments.values, situation, lambda choice: choice)
        for broken, _ in effect.broken:
            self.assume(start, Clause((), ~broken))
        find = Find(self, arguments.values) if contract.name == FIND else None
        states = self.call(function, start, arguments.c_values)
        for state in states:
            for target in self._lasting:
                self.demand_data(state, target, FALSE, target.size)
            given = (self._globals[name] for name in _STEP_INPUTS if name in self._globals)
            unmoved = all(state.memory[target] is start.memory[target] for target in given)
            quiet = const(unmoved and not state.emitted and not state.logs)
            chosen = Substitution(arguments.choices(state))
            claims = arguments.claims(state, effect)
            if find:
                claims = find.claims(effect, arguments.result(state))
            for name, claim in (
                ("it leaves the host's things alone", quiet),
                *claims,
                *self._packet_claims(state),
                *self._sent_claims(start, state, effect),
            ):
                self.demand(state, Clause((), chosen(claim), name))
        return states


def _same(a: Sent, b: Sent) -> Term:
    ports = TRUE if a.port is None or b.port is None else eq(a.port, b.port)
    byte = (a.length <= _ANY_BYTE) | eq(a.data.read(_ANY_BYTE), b.data.read(_ANY_BYTE))
    return ports & eq(a.length, b.length) & byte
