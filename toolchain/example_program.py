"""Writes a counterexample as a C program on the harness."""

from collections.abc import Iterator

from vigil.toolchain.glue import c_number, c_string
from vigil.validator import interface as inputs
from vigil.validator.describe import bytes_of
from vigil.validator.interface import DROP, NOW, PORT, PROCESS, Interface
from vigil.validator.models import Model
from vigil.validator.results import Counterexample
from vigil.validator.terms import const
from vigil.validator.trace import Trace
from vigil.validator.world import Snapshot


def _bytes(data: bytes) -> str:
    rows = ("".join(f"\\x{b:02x}" for b in data[at : at + 16]) for at in range(0, len(data), 16))
    return 'BYTES("' + '"\n        "'.join(rows) + '")'


def _number(value: int) -> str:
    return str(value) if abs(value) < 1 << 63 else c_number(value)


def input_bytes(example: Counterexample) -> bytes | None:
    """The frame or message that the step is given."""
    given = inputs.step_input(example.entry)
    return bytes_of(example.witness.model, *given) if given else None


def _filling(table: Snapshot, model: Model) -> Iterator[str]:
    kind, name = table.kind, f"&vig_state_{table.kind.name}"
    if kind.bounds and (scalar := kind.value.scalars[0]).kind != "bytes" and scalar.width <= 64:
        least, most = (_number(model(bound)) for bound in kind.bounds)
        yield f"bound_values({name}, {least}, {most}, {int(scalar.kind == 'signed')});"
    calls = []
    for row in table.rows:
        key, value = _bytes(kind.key.to_bytes(row.key)), _bytes(kind.value.to_bytes(row.value))
        calls.append((row.stamp, f"put({name}, {key}, {value}, {row.stamp});"))
    for filler in table.fillers:
        keys = f'"{kind.name}.keys", {filler.first}, {filler.count}'
        value = _bytes(kind.value.to_bytes(filler.value))
        calls.append((filler.stamp, f"put_many({name}, {keys}, {value}, {filler.stamp});"))
    yield from (call for _, call in sorted(calls))


def _step(example: Counterexample) -> str:
    model, data = example.witness.model, input_bytes(example)
    args = [str(model(NOW))]
    if data is not None:
        address = inputs.FRAME_ADDRESS if example.entry == PROCESS else inputs.MESSAGE_ADDRESS
        matters = not example.hazard or example.hazard.kind == "alignment"
        args += [_bytes(data), str(model(address) % 64 if matters else 0)]
    if example.entry == PROCESS:
        args.append(str(model(PORT)))
    return f"step_{example.entry}({', '.join(args)});"


def _predictions(trace: Trace, example: Counterexample) -> Iterator[str]:
    model = example.witness.model
    if trace.result is not None:
        yield f"predict_result({model(trace.result)});"
        if trace.frame is not None and model(trace.result) != DROP:
            yield f"predict_frame({_bytes(bytes_of(model, trace.frame, inputs.FRAME_LENGTH))});"
    frames, records = ([s for s in sent if model(s.when)] for sent in (trace.emitted, trace.logs))
    yield f"predict_sent({len(frames)}, {len(records)});"
    for at, item in [*enumerate(frames), *enumerate(records)]:
        data = _bytes(bytes_of(model, item.data, item.length))
        if item.port is None:
            yield f"predict_logged({at}, {data});"
        else:
            yield f"predict_emitted({at}, {model(item.port)}, {data});"
    for before in example.witness.tables:
        kind, after = before.kind, trace.tables[before.kind.name]
        keys = [*(row.key for row in before.rows), *before.absent]
        keys += [tuple(map(model, key)) for when, key in after.written() if model(when)]
        stamps = []
        for key in dict.fromkeys(keys):
            entry = after.entry(tuple(map(const, key)))
            where = f"&vig_state_{kind.name}, {_bytes(kind.key.to_bytes(key))}"
            if model(entry.present):
                value = _bytes(kind.value.to_bytes([*map(model, entry.value)]))
                yield f"predict_value({where}, {value});"
                stamps += [(model(entry.stamp), expired, where) for expired in ("false", "true")]
            else:
                yield f"predict_absent({where});"
        yield from (f"predict_stamp({w}, {stamp}, {gone});" for stamp, gone, w in sorted(stamps))


def example_source(example: Counterexample, interface: Interface) -> str:
    model, explanation = example.witness.model, example.explanation
    body = [f'set("{s.name}", {_number(model(s.value))});' for s in interface.settings]
    body.append("create_tables();")
    for table in example.witness.tables:
        body += _filling(table, model)
    body += ["", _step(example), ""]
    if example.trace:
        body += _predictions(example.trace, example)
    lines = [
        f"// {c_string(f'{explanation.where}: {explanation.message}')}",
        "// `sh run.sh` builds this with the NF's current C, and fails while the NF does this.",
        '#include "harness.h"',
        "",
        *(f"extern const vig_emap vig_state_{table.name};" for table in interface.tables),
        "",
        "int main(void) {",
        *(line and f"  {line}" for line in body),
        "  return conclude();",
        "}",
    ]
    return "\n".join(lines) + "\n"
