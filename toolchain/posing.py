"""Explores each entry point with the built-in engine, to pose the validator its problem."""

from collections.abc import Callable, Sequence

from vigil.toolchain.engine.explore import explore
from vigil.toolchain.program import Program
from vigil.validator.obligations import Spec
from vigil.validator.problem import Problem
from vigil.validator.solver import Solver


def problem_of(
    program: Program,
    specs: Sequence[Spec],
    solver: Solver,
    progress: Callable[[str], None] = lambda _: None,
) -> Problem:
    explorations = []
    for entry in program.interface.entry_points:
        progress(f"exploring {entry}")
        explorations.append(explore(program.module, program.interface, entry, solver))
    return Problem(program.interface, explorations, specs, solver)
