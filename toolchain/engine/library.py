"""Calls to libVig: its contract stands in for each function."""

from functools import cache

from vigil.toolchain import ir
from vigil.toolchain.engine.intrinsics import Call
from vigil.toolchain.engine.state import Contents
from vigil.toolchain.engine.values import Kind, Value
from vigil.toolchain.paths import LIBVIG
from vigil.validator.bits import signed, wrap
from vigil.validator.buffers import either
from vigil.validator.interface import TableType
from vigil.validator.shapes import Shape
from vigil.validator.spec import values as spec
from vigil.validator.spec.contracts import Contract, Output, load_contracts
from vigil.validator.spec.regions import blob
from vigil.validator.spec.state import TableRef, to_value
from vigil.validator.terms import FALSE, clamp, const
from vigil.validator.trace import Sent, Step

_IR_TYPES = {"None": "void", "bool": "i1 zeroext", "int64_t": "i64", "uint64_t": "i64"}


@cache
def contracts() -> dict[str, Contract]:
    return load_contracts(sorted(LIBVIG.glob("*.contract.py")))


def signature(contract: Contract) -> str:
    parameters = ", ".join(_IR_TYPES.get(p.kind, "ptr") for p in contract.parameters)
    return f"{_IR_TYPES[contract.returns]} ({parameters})"


def _declared(call: Call, at: int, prefix: str) -> str:
    """The name of the table or counter that an argument is."""
    target = call.pointer(at).target
    if not target or target.kind is not Kind.OPAQUE or not target.symbol.startswith(prefix):
        macro = "NF_STATE" if prefix == "vig_state_" else "NF_COUNTER"
        message = f"gives {call.name} something that {macro} did not declare"
        call.memory.machine.fail(call.state, "private", message)
    return target.symbol.removeprefix(prefix)


def _object(call: Call, at: int, shape: Shape) -> spec.Value:
    data = call.memory.bytes_at(call.state, call.pointer(at), const(shape.size), "gives libVig")
    numbers = shape.read(data.read(0, shape.size))
    call.require(shape.holds(numbers), "bool", "gives libVig a bool that is neither true nor false")
    return to_value(shape, numbers)


def _arguments(call: Call, contract: Contract) -> list[spec.Value]:
    names = [parameter.name for parameter in contract.parameters]
    table: TableType | None = None
    args: list[spec.Value] = []
    for at, parameter in enumerate(contract.parameters):
        match parameter.kind:
            case "Emap":
                name = _declared(call, at, "vig_state_")
                if name not in call.state.tables:
                    call.memory.machine.unsupported(call.state, "using a table in a declaration")
                table = call.state.tables[name].kind
                args.append(TableRef(table))
            case "Counter":
                _declared(call, at, "vig_counter_")
                args.append(spec.NONE)
            case "Key" | "Value" if table:
                args.append(
                    _object(call, at, table.key if parameter.kind == "Key" else table.value)
                )
            case "Out" if table:
                args.append(Output(table.value))
            case "Bytes":
                pointer, length = call.pointer(at), call.integer(names.index(parameter.detail))
                data = call.memory.bytes_at(call.state, pointer, length, "sends")
                args.append(blob(data, clamp(length, 0, 65535)))
            case "int64_t":
                args.append(signed(call.integer(at), 64))
            case _:
                args.append(call.integer(at))
    return args


def call_library(call: Call) -> Value | None:
    memory, state, contract = call.memory, call.state, contracts()[call.name]
    args = _arguments(call, contract)
    effect = contract.apply(args, state.tables, state.emitted, state.logs)
    outputs = [(call.pointer(at), arg) for at, arg in enumerate(args) if isinstance(arg, Output)]
    touched = [memory.access(state, pointer, out.shape.size, True) for pointer, out in outputs]
    for broken, text in effect.broken:
        call.require(~broken, "precondition", f"breaks a precondition of {call.name}: {text}")
    for (pointer, output), (target, old) in zip(outputs, touched, strict=True):
        size, word = output.shape.size, output.shape.encode(output.numbers)
        type_ = ir.Type("int", "", size, 8 * size)
        new = memory.written(state, target, old, pointer.offset, type_, word)
        data = either(output.when, new.data, old.data)
        state.memory[target] = Contents(data, either(output.when, new.shadow, old.shadow))

    def on_this_path(items: tuple[Sent, ...]) -> tuple[Sent, ...]:
        return tuple(Sent(state.path.term & i.when, i.data, i.length, i.port) for i in items)

    state.tables = effect.tables
    state.emitted += on_this_path(effect.emitted)
    state.logs += on_this_path(effect.logs)
    machine = memory.machine
    if machine.where:
        machine.steps.append(Step(state.path.term, machine.where, call.name, effect.result))
    if contract.returns == "None":
        return None
    return wrap(FALSE if effect.result is None else effect.result, call.instruction.type.width)
