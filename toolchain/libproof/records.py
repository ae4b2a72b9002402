"""A table's memory, with keys and values of any size.

Only the functions of records.h multiply by a size. primitives.py proves that they treat the array
as disjoint records, each of a header, a key and a value. Here each stands for just that, and a key
or a value is one number: the same number for the same bytes, and 0 for zeros.
"""

from vigil.toolchain import ir
from vigil.toolchain.engine.executor import Activation
from vigil.toolchain.engine.intrinsics import Call
from vigil.toolchain.engine.path import Path
from vigil.toolchain.engine.state import RESULT, Contents, State, merge_all
from vigil.toolchain.engine.values import Kind, Object, Pointer, Value
from vigil.toolchain.ir import POINTER, int_type
from vigil.toolchain.libproof import rule_lists
from vigil.toolchain.libproof.annotations import Annotations
from vigil.toolchain.libproof.clauses import Clause
from vigil.toolchain.libproof.layouts import GHOST_LIMIT, Field, Layout, Types, Unknown, integers
from vigil.toolchain.libproof.packets import any_packet
from vigil.toolchain.libproof.searches import SIGNATURE_NAMES
from vigil.toolchain.libproof.verifier import Verifier
from vigil.toolchain.libproof.views import Array, Ghost, Struct
from vigil.validator.bits import ones, wrap
from vigil.validator.buffers import Buffer, Computed, Stored, filled
from vigil.validator.errors import UndecidedError
from vigil.validator.interface import NOW
from vigil.validator.shapes import Shape
from vigil.validator.solver import Solver
from vigil.validator.spec import values as spec
from vigil.validator.spec.contracts import Parameter
from vigil.validator.spec.run import Run
from vigil.validator.terms import FALSE, TRUE, Function, Term, all_of, const, eq, least, unknown

MOST_HEADER, MOST_RECORDS = 64, 1 << 31
_STRIDE, _PARTS = 128, {"key": Field(MOST_HEADER, 8), "value": Field(MOST_HEADER + 8, 8)}
BUCKET = Function("key_bucket", 0, ones(32))
SAMPLES = ("key_sample", "record_sample")  # they give any number
PRIMITIVES = (
    *("records_allocate", "record_header", "record_has_key", "key_bucket"),
    *("record_prefetch", *SAMPLES),
    *(f"record_{verb}_{part}" for verb in ("get", "set") for part in _PARTS),
)


class TableVerifier(Verifier):
    """Runs one function on one table, from any state or from a new one."""

    host_functions = ("vig_allocate",)

    def __init__(
        self, module: ir.Module, types: Types, annotations: Annotations, solver: Solver, header: int
    ) -> None:
        super().__init__(module, annotations, solver)
        named = [types.named(name) for name in annotations.texts("HEADER")]
        if header > MOST_HEADER or header % 8 or any(part.size > header for part in named):
            raise UndecidedError("a record's header does not fit")
        self._header, self._types = header, types
        self._record = Layout(_STRIDE, (named[0].fields if named else {}) | _PARTS)
        self._descriptor_layout, self._state_layout = map(
            types.named, ("vig_table", "vig_table_state")
        )
        self._arrays = annotations.texts("ARRAYS")
        self._allocated: set[Object] = set()
        self.value_type: Shape | None = None  # where the contract lets the C look inside values
        self._is_new = False  # a host gives memory only at start-up
        self._parts: dict[Object, str] = {}  # the caller's keys and values
        self.touched: dict[Term, None] = {}  # the indices of the records that the C uses
        allocate = self.machine.allocate
        self._state = allocate("the table's state", self._state_layout.size, 8, Kind.WRITABLE)
        self.table = Pointer(allocate("the table", self._descriptor_layout.size, 8, Kind.CONSTANT))
        self._ghosts = {name: allocate(name, 0, 1, Kind.OPAQUE) for name in annotations.ghosts}
        self.layouts |= dict.fromkeys(self._ghosts.values(), integers(1))
        self.layouts[self._state] = self._state_layout

    def start(self, is_new: bool, declared: dict[str, Term]) -> State:
        """Any state, or a new one, in which some fields are as NF_STATE declares them."""
        state, memory = State(Path(None, TRUE), {}, {}, {}), self.memory
        contents, self._is_new = memory.blank, is_new
        for name, field in self._state_layout.fields.items():
            value: Value = FALSE
            if field.points_to and not is_new:
                if name not in self._arrays:
                    continue
                layout = self._record if name == "records" else field.points_to
                size = unknown(f"len({name})", 0, 1 << 48) * layout.size
                value = self._array(state, name, size, layout, Unknown(name, layout))
            elif name in declared:
                value = declared[name]
            elif not is_new or name.startswith("seed"):
                value = Unknown("state", self._state_layout).read(field.offset, field.size)
            type_ = POINTER if isinstance(value, Pointer) else int_type(field.size)
            contents = memory.written(
                state, self._state, contents, const(field.offset), type_, value
            )
        state.memory[self._state] = contents
        for name, target in self._ghosts.items():
            cells = Computed(Function(name, -GHOST_LIMIT, GHOST_LIMIT))
            state.memory[target] = Contents(filled(FALSE) if is_new else cells, memory.clean)
        # Only the primitives have a use for the sizes, so here they cannot be read.
        assert self.table.target
        at = const(self._descriptor_layout.fields["state"].offset)
        memory.fixed[self.table.target] = memory.written(
            state, self.table.target, memory.blank, at, POINTER, Pointer(self._state)
        )
        return state

    def _array(self, state: State, name: str, size: Term, layout: Layout, data: Buffer) -> Pointer:
        target = self.machine.allocate(f"`{name}`", size, 8, Kind.WRITABLE)
        state.memory[target], self.layouts[target] = Contents(data, self.memory.clean), layout
        self._allocated.add(target)
        # The records are reached only through the primitives.
        return Pointer(target, array=(FALSE, FALSE) if layout is self._record else None)

    def part(self, state: State, which: str, number: Term, is_output: bool = False) -> Pointer:
        """A key or a value of the caller's."""
        target = self.machine.allocate(f"the caller's {which}", 0, 1, Kind.OPAQUE)
        state.memory[target] = Contents(filled(number), self.memory.clean)
        self._parts[target] = which
        if is_output:
            self.layouts[target] = integers(1)
        return Pointer(target)

    def argument(self, state: State, parameter: Parameter) -> tuple[Value, spec.Value]:
        if parameter.kind != "Packet":
            return super().argument(state, parameter)
        given = any_packet(self, self._types, state, moves=False)
        return Pointer(given.holder), given.view

    def _field(self, name: str) -> Pointer:
        return Pointer(self._state, const(self._state_layout.fields[name].offset))

    def pointers(self, state: State) -> dict[str, Pointer]:
        """Where the table's arrays are. Each must be a whole allocation of its own."""
        found = {}
        for name in self._arrays:
            pointer = self.memory.load(state, self._field(name), POINTER, 8)
            if (
                not isinstance(pointer, Pointer)
                or pointer.offset is not FALSE
                or not pointer.target
            ):
                raise UndecidedError(f"`{name}` is not the start of an array")
            if pointer.target not in self._allocated:
                raise UndecidedError(f"`{name}` does not point to an allocation")
            if (name == "records") != (self.layouts.get(pointer.target) is self._record):
                raise UndecidedError("`records` must come from records_allocate, and nothing else")
            found[name] = pointer
        if len({pointer.target for pointer in found.values()}) < len(found):
            raise UndecidedError("two arrays share their memory")
        return found

    def demand_numbers(self, state: State) -> None:
        """All that `start` takes to be initialised is."""
        for pointer in self.pointers(state).values():
            assert pointer.target
            self.demand_data(state, pointer.target, FALSE, pointer.target.size)
        shadow = state.memory[self._state].shadow
        plain = (f for f in self._state_layout.fields.values() if not f.points_to)
        numbers = all_of(eq(shadow.read(field.offset, field.size), 0) for field in plain)
        self.demand(state, Clause((), numbers, "it leaves only numbers in the table's state"))

    def fields(self, state: State) -> Struct:
        return Struct(state.memory[self._state], FALSE, self._state_layout)

    def bucket(self, state: State, key: Term) -> Term:
        fields = self.fields(state)
        count = fields.field("bucket_count")
        return least(BUCKET(key, fields.field("seed0"), fields.field("seed1"), count), count - 1)

    def names(self, state: State) -> dict[str, spec.Value]:
        def bucket_of(run: Run, key: spec.Value) -> spec.Value:
            return self.bucket(state, spec.number(run, key))

        found: dict[str, spec.Value] = {"state": self.fields(state), "now": NOW}
        found["bucket_of"] = spec.Builtin("bucket_of", bucket_of, (1, 1))
        found |= {"matches": rule_lists.MATCHES, **SIGNATURE_NAMES, **self.own_names}
        found |= {name: Ghost(target, state.memory) for name, target in self._ghosts.items()}
        for name, pointer in self.pointers(state).items():
            layout = (
                self._record if name == "records" else self._state_layout.fields[name].points_to
            )
            assert pointer.target and layout
            found[name] = Array(pointer.target, state.memory[pointer.target], FALSE, layout)
        return found

    def view(self, state: State, value: Value) -> spec.Value | None:
        if isinstance(value, Pointer) and value.target in self._parts and value.target:
            return state.memory[value.target].data.read(0)
        return super().view(state, value)

    def external(self, active: Activation, call: Call) -> Value | None:
        if call.name != "vig_allocate" or not self._is_new:
            return super().external(active, call)
        target = self.machine.allocate("an allocation", call.integer(0), 64, Kind.WRITABLE)
        call.state.memory[target] = Contents(filled(FALSE), self.memory.clean)
        self._allocated.add(target)
        return Pointer(target)

    def _annotate(
        self, name: str, function: ir.Function, state: State, args: list[Value], **more: Term
    ) -> list[Clause]:
        """Runs a function of the proof file on the arguments that it names."""
        given = {
            p.name: self.view(state, a) for p, a in zip(function.parameters, args, strict=True)
        }
        values = [(given | more).get(wanted) for wanted in self.annotations.parameters(name) or ()]
        known = [value for value in values if value is not None]
        return self.annotations.call(name, known, self.names(state)).clauses

    def _summarised(self, function: ir.Function, start: State, args: list[Value]) -> State:
        """Joins a call's paths, and keeps of them only what `after_f` says, once that is shown."""
        name, path, first_fact = f"after_{function.name}", start.path, len(self.facts)
        touched, states = dict(self.touched), merge_all(super().call(function, start, args))
        self.touched = touched
        if len(states) != 1:
            raise UndecidedError(f"the paths through {function.name} cannot be joined")
        (state,) = states
        real = self.machine.integer(state, state.registers[RESULT])
        for clause in self._annotate(name, function, state, args, result=real):
            self.demand(state, clause)
        self.forget(first_fact)
        state.path, result = path, self.machine.fresh(real.lo, real.hi)
        state.registers[RESULT] = result
        for clause in self._annotate(name, function, state, args, result=result):
            self.assume(state, clause)
        return state

    def call(self, function: ir.Function, state: State, args: list[Value]) -> list[State]:
        if self.annotations.parameters(f"on_{function.name}") is not None:
            state = state.fork(TRUE)
            self._annotate(f"on_{function.name}", function, state, args)
        if self.annotations.parameters(f"after_{function.name}") is not None:
            return [self._summarised(function, state, args)]
        if function.name not in PRIMITIVES:
            return super().call(function, state, args)
        state = state.fork(TRUE)
        table = self.machine.pointer(state, args[0])
        if (table.target, table.offset) != (self.table.target, FALSE):
            raise UndecidedError(f"{function.name} is given another table")
        result = self._primitive(function.name, state, args[1:])
        state.registers = {} if result is None else {RESULT: result}
        return [state]

    def _callers(self, state: State, value: Value, which: str, writes: bool) -> Object:
        pointer = self.machine.pointer(state, value)
        target = pointer.target
        if (
            not target
            or self._parts.get(target) != which
            or (target in self.memory.outputs) != writes
        ):
            self.machine.fail(state, "", f"takes something else for the caller's {which}")
        if not writes:
            self.memory.check_order(state)
        return target

    def _primitive(self, name: str, state: State, args: list[Value]) -> Value | None:
        machine = self.machine
        if name == "key_bucket":
            key = state.memory[self._callers(state, args[0], "key", False)].data.read(0)
            some = self.fields(state).field("bucket_count") > 0
            machine.require(state, some, "", "hashes with no buckets")
            return wrap(self.bucket(state, key), 32)
        if name == "key_sample":
            self._callers(state, args[0], "key", False)
            return machine.fresh(0, ones(32))
        index = machine.integer(state, args[0])
        if name == "records_allocate":
            machine.require(state, const(self._is_new), "", "allocates after start-up")
            machine.require(state, index <= MOST_RECORDS, "", "allocates too many records")
            records = self._array(state, "records", index * _STRIDE, self._record, filled(FALSE))
            self.memory.store(state, self._field("records"), POINTER, records, 8)
            return None
        target, start = self._records(state), index * _STRIDE
        self.touched[index] = None
        machine.require(state, start < target.size, "", "uses a record past the last")
        if name == "record_header":
            return Pointer(target, start, (start, start + self._header))
        if name in ("record_prefetch", "record_sample"):
            return machine.fresh(0, ones(32)) if name in SAMPLES else None
        if name == "record_get_value" and (shape := self.value_type):
            value = state.memory[target].data.read(start + _PARTS["value"].offset, 8)
            fields = rule_lists.fields_of(value, shape)
            data = Stored(filled(FALSE), FALSE, shape.size, shape.encode(fields))
            copy, size = machine.pointer(state, args[1]), const(shape.size)
            self.memory.access(state, copy, size, True)
            self.memory.overwrite(state, copy, size, Contents(data, self.memory.clean), FALSE)
            return None
        _, verb, which = name.split("_")
        theirs, at = (
            self._callers(state, args[1], which, verb == "get"),
            start + _PARTS[which].offset,
        )
        old, given = state.memory[target], state.memory[theirs].data.read(0)
        if verb == "has":
            return eq(old.data.read(at, 8), given)
        if verb == "get":
            state.memory[theirs] = Contents(filled(old.data.read(at, 8)), self.memory.clean)
        else:
            state.memory[target] = Contents(Stored(old.data, at, 8, given), old.shadow)
        return None

    def _records(self, state: State) -> Object:
        records = self.memory.load(state, self._field("records"), POINTER, 8)
        target = self.machine.pointer(state, records).target
        if not target or self.layouts.get(target) is not self._record:
            self.machine.fail(state, "", "uses records that records_allocate did not make")
        return target
