"""One verification, from C files and specs to a report."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vigil.toolchain.confirm import Confirmation, confirm
from vigil.toolchain.earlier import TRACES, Earlier, compiled
from vigil.toolchain.engines import Engine, Part
from vigil.toolchain.locate import NfSource
from vigil.toolchain.posing import problem_of
from vigil.toolchain.program import BLOCK_MAC, CTR, GMAC, Program
from vigil.toolchain.store import Store
from vigil.validator.errors import InputError, UndecidedError
from vigil.validator.interface import Interface
from vigil.validator.obligations import Spec
from vigil.validator.parallel import Spread, answers, cores
from vigil.validator.problem import Problem
from vigil.validator.prove import prove
from vigil.validator.results import Finding, Verdict, overall
from vigil.validator.solver import Solver
from vigil.validator.spec.claims import read_spec

if TYPE_CHECKING:
    from vigil.validator.protocol.moves import Protocol

# What every proof rests on. docs/trust.md has a section for each name.
ASSUMPTIONS = {
    "libvig": "libVig's contracts stand in for its C; `vigil verify-libvig` proves them",
    "host": "the runtime, DPDK and Linux are assumed to give the NF what nf.h promises",
    "compiler": "clang, LLVM and the linker are assumed to translate faithfully",
    "prover": "Vigil's engine and validator, and its solvers, are assumed to be right",
    "cache": "the cache folder is assumed to hold only what Vigil wrote, or damage",
}
OF_CLUSTER = {"cluster": "the cluster is assumed to run the tasks that it is given"}
_AES = {"aes": "libVig's block MAC and cipher are assumed to be AES-128; tested, not proved"}
# And what one rests on if the NF calls a function whose name starts so.
ASSUMED_CALLS = {
    GMAC: {"gmac": "libVig's GMAC is assumed to be AES-128-GMAC; it is tested, not proved"},
    BLOCK_MAC: _AES,
    CTR: _AES,
}


@dataclass(frozen=True)
class Report:
    name: str
    findings: list[Finding]
    interface: Interface | None
    confirmations: dict[str, Confirmation]  # by the finding's subject
    has_specs: bool
    seconds: float
    problem: Problem | None = None  # what the findings are about
    assumptions: dict[str, str] = field(default_factory=lambda: ASSUMPTIONS)
    cached: Sequence[str] = ()  # "traces", and the subjects of findings
    engine: Engine = Engine.BUILTIN
    parts: Sequence[Part] = ()  # where there are two engines
    earlier: Earlier | None = None  # it has the program and the specs, even for a cached proof
    protocol: "Protocol | None" = None

    @property
    def verdict(self) -> Verdict:
        return overall(self.findings)


def _without_helpers(findings: Sequence[Finding], specs: list[Spec]) -> list[Finding]:
    """A file of helpers that lies among an NF's own specs is not itself a vacuous spec."""
    imported = {file for spec in specs for file in spec.imports}
    return [f for f in findings if f.verdict is not Verdict.VACUOUS or f.subject not in imported]


def assumptions_of(program: Program | None) -> dict[str, str]:
    found = dict(ASSUMPTIONS)
    for prefix, more in ASSUMED_CALLS.items():
        found |= more if program and program.calls(prefix) else {}
    return found


def _findings(
    earlier: Earlier, solver: Solver, progress: Callable[[str], None], jobs: int, spread: Spread
) -> tuple[list[Finding], Problem | None]:
    """It works out only what is not known. If all is, there is no problem to pose."""
    program, specs, known = earlier.program, earlier.specs, earlier.findings()
    left = [spec for spec in specs if spec.file not in known]
    inducted = [known[subject] for subject in ("safety", "invariants") if subject in known]
    if inducted and not left:
        return [*inducted, *(known[spec.file] for spec in specs)], None
    if explorations := earlier.explorations():
        problem = Problem(program.interface, explorations, left, solver)
    else:
        problem = problem_of(program, left, solver, progress)
        earlier.keep_explorations(problem.explorations)
    problem = replace(problem, settled=[spec for spec in specs if spec.file in known])
    findings = list(prove(problem, progress, jobs, spread, inducted))
    earlier.keep_findings(findings)
    if inducted:
        every = known | {finding.subject: finding for finding in findings}
        findings = [*inducted, *(every[spec.file] for spec in specs)]
    return findings, problem


def _refuse_doubts(program: Program, findings: list[Finding]) -> None:
    if program.doubts and findings[0].verdict is Verdict.PROVED:
        message, where = program.doubts[0]
        raise InputError(message, where, "rewrite it: C does not define what this does")


def verify(
    source: NfSource,
    spec_paths: Sequence[Path] = (),
    seconds: float = 120,
    save_in: Path | None = None,
    progress: Callable[[str], None] = lambda _: None,
    solver: Solver | None = None,
    program: Program | None = None,  # the source, if it is already compiled
    store: Store | None = None,
    cluster: Spread | None = None,
    engine: Engine = Engine.BUILTIN,
) -> Report:
    """Raises InputError for bad input. A given solver does all the work, in this process."""
    started, jobs, solver = time.monotonic(), 1 if solver else cores(), solver or Solver(seconds)
    paths, problem, cached, parts = spec_paths or source.specs, None, [], list[Part]()
    earlier = None
    try:
        progress("compiling")
        program = program or compiled(source, store)
        progress("reading the specs")
        specs = [read_spec(p, program.interface) for p in dict.fromkeys(p.resolve() for p in paths)]
        earlier = Earlier(
            store if engine is Engine.BUILTIN else None, program, specs, bool(cluster)
        )
        if engine is Engine.BUILTIN:
            findings, problem = _findings(earlier, solver, progress, jobs, cluster or answers)
        else:
            from vigil.toolchain.klee.prove import Proof  # the default engine starts sooner

            proof = Proof(program, specs, solver, progress, jobs, cluster or answers)
            findings, parts = proof.with_klee(engine)
        _refuse_doubts(program, findings)
        if not spec_paths:
            findings = _without_helpers(findings, specs)
            parts = [replace(it, findings=_without_helpers(it.findings, specs)) for it in parts]
        cached = [name for name in (TRACES, *(f.subject for f in findings)) if name in earlier.used]
    except UndecidedError as error:
        findings = [Finding("safety", Verdict.UNDECIDED, str(error))]
    confirmations = {}
    for finding in findings:
        if program and finding.counterexample:
            progress("running the counterexample")
            confirmations[finding.subject] = confirm(program, finding.counterexample, save_in)
    interface, spent = program.interface if program else None, time.monotonic() - started
    assumptions = assumptions_of(program) | (OF_CLUSTER if cluster else {})
    rest = bool(paths), spent, problem, assumptions, cached, engine, parts, earlier
    return Report(source.name, findings, interface, confirmations, *rest)
