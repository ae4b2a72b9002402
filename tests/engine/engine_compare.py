"""Holds the engine against native runs. For more seeds: python engine_compare.py FIRST LAST."""

import sys
import tempfile
from pathlib import Path

from engine_generator import FAULTS, IDIOMS, Generator
from engine_native import Input, run_natively
from engine_symbolic import Explored


def _written(folder, name, text):
    (folder / f"{name}.c").write_text(text)
    return folder / f"{name}.c"


def compare_defined(path, inputs):
    """Gives what was executed."""
    explored = Explored(path)
    path.with_suffix(".bc").write_bytes(explored.program.bitcode)
    by_gcc = run_natively("gcc", path, inputs)
    shipped = run_natively("shipped", path.with_suffix(".bc"), inputs)
    for given, *natives in zip(inputs, by_gcc, shipped, strict=True):
        model = explored.model(given)
        hazard = explored.hazard(model)
        assert not hazard, f"{hazard.where}: {hazard.message}, for {given}"
        lines = explored.lines(model)
        assert natives == [lines, lines], f"{path} differs for {given}:\n{lines}\n{natives}"
        explored.note_executed(model, None)
    return explored.executed


def compare_undefined(path, inputs, loose=(), builds=("asan", "msan")):
    """Gives what was executed, and whether each scene was seen to be safe, unsafe or both."""
    explored, seen = Explored(path), set()
    runs = [run_natively(build, path, inputs) for build in builds]
    for given, *natives in zip(inputs, *runs, strict=True):
        model, scene = explored.model(given), given.frame[0]
        hazard, context = explored.hazard(model), f"{path}, case {scene}, for {given}"
        if None in natives:
            assert hazard, f"no hazard holds in {context}"
        elif hazard:
            assert scene in loose, f"{hazard.where}: only the engine {hazard.message}: {context}"
        else:
            assert natives[0] == explored.lines(model), f"the results differ in {context}"
        assert not hazard or hazard.severity.value == "unsafe", f"{hazard.message}: {context}"
        explored.note_executed(model, hazard)
        seen.add((scene, bool(hazard)))
    return explored.executed, seen


def _inputs(generator, count):
    edges = [Input(bytes([byte] * size)) for byte, size in ((0, 14), (0, 48), (255, 49), (128, 60))]
    return edges + [generator.input() for _ in range(count)]


def check_random(folder, seed):
    generator = Generator(seed)
    text = generator.all_of([generator.random_scene() for _ in range(3)])
    return compare_defined(_written(folder, f"random{seed}", text), _inputs(generator, 24))


def check_idioms(folder, seed, idioms=IDIOMS):
    generator = Generator(seed)
    text = generator.one_of([generator.template_scene(idiom) for idiom in idioms])
    inputs = [generator.input(at) for at in range(len(idioms)) for _ in range(20)]
    return compare_defined(_written(folder, f"idioms{seed}", text), _inputs(generator, 0) + inputs)


def check_careless(folder, seed):
    generator = Generator(seed, careless=True)
    text = generator.one_of([generator.random_scene() for _ in range(4)])
    inputs = [generator.input(at % 4) for at in range(40)]
    return compare_undefined(_written(folder, f"careless{seed}", text), inputs, builds=["asan"])


def check_faults(folder, seed, faults=FAULTS):
    generator = Generator(seed)
    text = generator.one_of([generator.template_scene(fault) for fault in faults])
    inputs = [generator.input(at) for at in range(len(faults)) for _ in range(20)]
    loose = {at for at, fault in enumerate(faults) if "loose" in fault.notes}
    return compare_undefined(_written(folder, f"faults{seed}", text), inputs, loose)


def in_groups(templates, size):
    """Each input is evaluated on a whole program, so small ones cost less."""
    return [templates[at : at + size] for at in range(0, len(templates), size)]


def main(first, last):
    sys.setrecursionlimit(20000)
    folder = Path(tempfile.mkdtemp(prefix="vigil-engine-"))
    for seed in range(first, last + 1):
        idioms, faults = in_groups(IDIOMS, 5), in_groups(FAULTS, 15)
        check_random(folder, seed)
        check_careless(folder, seed)
        check_idioms(folder, seed, idioms[seed % len(idioms)])
        check_faults(folder, seed, faults[seed % len(faults)])
        print(f"seed {seed} agrees, in {folder}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
