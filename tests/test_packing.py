"""Terms and traces mean the same in another process, whatever it has made before."""

import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

from vigil.toolchain import earlier
from vigil.toolchain.engine.explore import explore
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf
from vigil.toolchain.supervise import with_deep_stack
from vigil.validator import bits, outputs, terms
from vigil.validator.models import Model
from vigil.validator.packing import pack, unpack
from vigil.validator.solver import Solver
from vigil.validator.terms import eq, ite, unknown

NAMES = [f"packed {at}" for at in range(5)]


def some_terms():
    draw, made = random.Random(7), [unknown(name, 0, 255) for name in NAMES]
    ways = [
        lambda a, b, c: a + 2 * b - c,
        lambda a, b, c: ite(eq(a, b) | (b < c), a, c),
        lambda a, b, _: terms.clamp(a, 0, 99) * terms.clamp(b, 0, 99),
        lambda a, b, _: bits.bitwise("bitand", bits.bits(a, 1, 5), bits.bits(b, 0, 8)),
        lambda a, b, c: (a <= b) & ~eq(b, c),
    ]
    for _ in range(150):
        made.append(draw.choice(ways)(*draw.choices(made, k=3)))
    return made


def values(made):
    draws = (random.Random(seed) for seed in range(20))
    points = ({unknown(name, 0, 255): draw.randrange(4) ** 4 for name in NAMES} for draw in draws)
    return [list(map(Model().with_values(point), made)) for point in points]


def explored(name):
    program = compile_nf(locate(name))
    entries = program.interface.entry_points
    return [explore(program.module, program.interface, entry, Solver(120)) for entry in entries]


def all_that_they_say(explorations):
    said = []
    for each in explorations:
        said += [part.condition for part in (*each.hazards, *each.facts, *each.traces)]
        for trace in each.traces:
            for kind in (table.kind for table in trace.tables.values()):
                key = tuple(
                    unknown(f"key {at}", s.lo, s.hi) for at, s in enumerate(kind.key.scalars)
                )
                said += [id(kind.structure), *trace.tables[kind.name].entry(key).numbers]
            if read := outputs.definitions(trace).get(outputs.BYTE):
                said.append(read(unknown("a place", 0, 99)))
    return said


def elsewhere(path):
    packed, expected, traces = pickle.loads(Path(path).read_bytes())
    for name in reversed(NAMES):
        unknown(name, 0, 255)
    made = unpack(packed, {})
    assert values(made) == expected
    a, b = made[:2]
    assert made[-1] is eq(a, b) & (a + 2 * b < 9)
    assert all_that_they_say(unpack(traces, {})) == all_that_they_say(explored("bridge"))


def test_they_are_the_same_terms_in_a_process_with_another_history(tmp_path):
    a, b, *_ = made = some_terms()
    made.append(eq(a, b) & (a + 2 * b < 9))
    traces = with_deep_stack(lambda: pack(explored("bridge"), {})[0]).result()
    (file := tmp_path / "packed").write_bytes(
        pickle.dumps((pack(made, {})[0], values(made), traces))
    )
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    subprocess.run([sys.executable, __file__, file], check=True, env=environment)


def test_a_trace_may_hold_no_unknown_that_is_named_by_a_serial():
    names = ["nf_process #3", "pkt.len", "residue #3"]
    portable = [earlier._is_portable(unknown(name, 0, 9), ["nf_process"]) for name in names]
    assert portable == [True, True, False]


if __name__ == "__main__":
    with_deep_stack(lambda: elsewhere(sys.argv[1])).result()
