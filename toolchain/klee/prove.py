"""Gives each engine's traces to the validator."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vigil.toolchain import engines
from vigil.toolchain.engines import Engine, Part
from vigil.toolchain.klee.explore import explore
from vigil.toolchain.klee.tool import Klee, find_klee
from vigil.toolchain.posing import problem_of
from vigil.toolchain.program import Program
from vigil.validator.errors import InputError, UndecidedError
from vigil.validator.induction import safety
from vigil.validator.obligations import Spec
from vigil.validator.parallel import Spread
from vigil.validator.problem import Problem
from vigil.validator.prove import prove
from vigil.validator.results import Finding, Verdict, overall
from vigil.validator.solver import Solver
from vigil.validator.trace import Exploration


def _traces(explorations: Sequence[Exploration]) -> int:
    return sum(len(each.traces) for each in explorations)


@dataclass(frozen=True)
class Proof:
    program: Program
    specs: Sequence[Spec]
    solver: Solver
    progress: Callable[[str], None]
    jobs: int
    spread: Spread

    def by_builtin(self, whole: bool) -> Part:
        """Its safety alone assumes the invariants, which KLEE's traces must then keep."""
        started = time.monotonic()
        problem = problem_of(self.program, self.specs, self.solver, self.progress)
        exploring = time.monotonic() - started
        if whole:
            findings = list(prove(problem, self.progress, self.jobs, self.spread))
        else:
            self.progress("proving safety")
            findings = [safety(problem, simple=True)]
        checks = engines.ALL_CHECKS if whole else engines.LEFT_TO_BUILTIN
        figures = None, _traces(problem.explorations), exploring, time.monotonic() - started
        return Part(Engine.BUILTIN, "the built-in engine", checks, findings, *figures)

    def by_klee(self, klee: Klee) -> Part:
        started, found, paths, exploring = time.monotonic(), list[Exploration](), 0, None

        def progress(stage: str) -> None:
            self.progress(f"{stage} on KLEE's traces")

        try:
            found, paths = explore(klee, self.program, self.solver, self.progress)
            exploring = time.monotonic() - started
            problem = Problem(self.program.interface, found, self.specs, self.solver)
            findings = list(prove(problem, progress, self.jobs, self.spread))
        except UndecidedError as error:
            findings = [Finding("safety", Verdict.UNDECIDED, str(error))]
        findings, spent = list(map(engines.from_klee, findings)), time.monotonic() - started
        figures = paths, _traces(found), exploring or spent, spent
        return Part(Engine.KLEE, klee.version, engines.KLEE_CHECKS, findings, *figures)

    def with_klee(self, engine: Engine) -> tuple[list[Finding], list[Part]]:
        klee = find_klee()
        first = self.by_builtin(whole=engine is Engine.BOTH)
        if engines.settles_alone(first.findings[0]):
            return list(first.findings), [first]
        try:
            second = self.by_klee(klee)
        except InputError:
            if overall(list(first.findings)) is not Verdict.REFUTED:
                raise
            return list(first.findings), [first]
        return engines.combined(first.findings, second.findings), [second, first]
