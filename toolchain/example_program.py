"""Writes a counterexample as a C program on the harness."""

from collections.abc import Iterator

from vigil.toolchain import example_tables
from vigil.toolchain.glue import c_bytes, c_integer, c_string
from vigil.validator import interface as inputs
from vigil.validator.describe import bytes_of
from vigil.validator.interface import DROP, NOW, PORT, SEES_FRAME, Interface
from vigil.validator.results import Counterexample
from vigil.validator.trace import Trace

# Functions whose contracts allow any result, and how the harness is told each one.
_PLANNED = {"vig_random": "will_draw", "vector_filter": "will_filter"}
_PLANNED |= {"vig_find": "will_find", "signatures_search": "will_search"}


def input_bytes(example: Counterexample) -> bytes | None:
    """The frame or message that the step is given."""
    given = inputs.step_input(example.entry)
    return bytes_of(example.witness.model, *given) if given else None


def _step(example: Counterexample) -> str:
    model, data = example.witness.model, input_bytes(example)
    args = [str(model(NOW))]
    if data is not None:
        address = inputs.FRAME_ADDRESS if example.entry in SEES_FRAME else inputs.MESSAGE_ADDRESS
        matters = not example.hazard or example.hazard.kind == "alignment"
        args += [c_bytes(data), str(model(address) % 64 if matters else 0)]
    if example.entry in SEES_FRAME:
        args.append(str(model(PORT)))
    return f"step_{example.entry}({', '.join(args)});"


def _predictions(trace: Trace, example: Counterexample) -> Iterator[str]:
    model = example.witness.model
    if trace.result is not None:
        yield f"predict_result({model(trace.result)});"
        if trace.frame is not None and model(trace.result) != DROP:
            yield f"predict_frame({c_bytes(bytes_of(model, trace.frame, trace.length))});"
    frames, records = ([s for s in sent if model(s.when)] for sent in (trace.emitted, trace.logs))
    yield f"predict_sent({len(frames)}, {len(records)});"
    for at, item in [*enumerate(frames), *enumerate(records)]:
        data = c_bytes(bytes_of(model, item.data, item.length))
        if item.port is None:
            yield f"predict_logged({at}, {data});"
        else:
            yield f"predict_emitted({at}, {model(item.port)}, {data});"
    for before in example.witness.tables:
        yield from example_tables.predictions(before, trace.tables[before.kind.name], model)


def example_source(example: Counterexample, interface: Interface) -> str:
    model, explanation = example.witness.model, example.explanation
    body = [f'set("{s.name}", {c_integer(model(s.value))});' for s in interface.settings]
    body.append("create_tables();")
    for table in example.witness.tables:
        body += example_tables.setting_up(table, model)
    body += example_tables.choices(example)
    for step in example.steps:
        if step.call in _PLANNED and step.result is not None:
            body.append(f"{_PLANNED[step.call]}({model(step.result)}u);")
    if example.log_room is not None:
        body.append(f"vig_step_log_room = {example.log_room}u;")
    body += ["", _step(example), ""]
    if example.trace:
        body += _predictions(example.trace, example)
    lines = [
        f"// {c_string(f'{explanation.where}: {explanation.message}')}",
        "// `sh run.sh` builds this with the NF's current C, and fails while the NF does this.",
        '#include "tables.h"',
        "",
        *(f"extern const vig_table vig_state_{table.name};" for table in interface.tables),
        "",
        "int main(void) {",
        *(line and f"  {line}" for line in body),
        "  return conclude();",
        "}",
    ]
    return "\n".join(lines) + "\n"
