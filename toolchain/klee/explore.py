"""Runs KLEE on each entry point, and reads what it found."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from vigil.toolchain.engine.loops import possible
from vigil.toolchain.klee.faults import FAULTS
from vigil.toolchain.klee.module import prepare
from vigil.toolchain.klee.records import read_records
from vigil.toolchain.klee.replay import replay
from vigil.toolchain.klee.tool import Klee, run_klee
from vigil.toolchain.paths import scratch_folder
from vigil.toolchain.program import Program
from vigil.validator.search import Search
from vigil.validator.solver import Solver
from vigil.validator.terms import any_of
from vigil.validator.trace import Exploration

# How often one branch may fork on a path. KLEE cannot know that a loop over a table ends, so it
# is cut short, and gets more turns only if some real input reaches the cut.
_MOST_TURNS = (4, 16, 128, 1024, 10_000)


def _is_cut_short(exploration: Exploration, search: Search) -> bool:
    cuts = (h.condition for h in exploration.hazards if h.message == FAULTS["turns"].message)
    return possible(search, any_of(cuts))


def explore(
    klee: Klee, program: Program, solver: Solver, progress: Callable[[str], None]
) -> tuple[list[Exploration], int]:
    """With how many paths KLEE took."""
    explorations, count, search = [], 0, Search(program.interface, solver)
    with scratch_folder() as folder:
        progress("preparing the module for KLEE")
        prepared = prepare(program, Path(folder))
        (module := Path(folder, "nf.ll")).write_text(prepared.text)
        for entry in program.interface.entry_points:
            for most_turns in _MOST_TURNS:
                progress(f"exploring {entry} with KLEE")
                output = run_klee(klee, module, entry, most_turns, solver.check_time)
                progress(f"reading KLEE's paths through {entry}")
                paths = read_records(output, entry)
                may_hold = partial(possible, search)
                found = replay(paths.first, program.interface, entry, prepared.sites, may_hold)
                if not _is_cut_short(found, search):
                    break
            explorations.append(found)
            count += paths.count
    return explorations, count
