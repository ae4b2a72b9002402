"""Compiles one mutant, and judges it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from vigil.toolchain.mutate.changes import Change
from vigil.toolchain.mutate.mutants import Mutant
from vigil.toolchain.mutate.text import File
from vigil.toolchain.posing import problem_of
from vigil.toolchain.program import Program, compile_nf
from vigil.validator.errors import InputError, UndecidedError
from vigil.validator.induction import induction
from vigil.validator.interface import INIT
from vigil.validator.obligations import Spec
from vigil.validator.problem import Problem
from vigil.validator.prove import first_failure, prove
from vigil.validator.results import Verdict
from vigil.validator.solver import Solver
from vigil.validator.spec.claims import read_spec
from vigil.validator.terms import Term


class Fate(StrEnum):
    REFUTED = "refuted"
    SURVIVED = "survived"
    UNDECIDED = "undecided"
    VACUOUS = "vacuous"
    UNSUPPORTED = "unsupported"
    LISTED = "listed"
    # These are not counted.
    UNCOMPILABLE = "uncompilable"
    UNCHANGED = "unchanged"
    DUPLICATE = "duplicate"


@dataclass(frozen=True)
class Outcome:
    fate: Fate
    by: str = ""  # "safety", "invariants", a spec's file, or the mutant that this duplicates
    reason: str = ""


@dataclass(frozen=True)
class Original:
    program: Program
    files: list[File]  # as they were at the start, since the user may go on editing them
    solver: Solver  # each worker has its own copy
    specs: Sequence[Spec] = ()  # complete ones first, since they refute the most
    proved: frozenset[str] = frozenset()  # the subjects of its findings, so not files of helpers
    impossible: frozenset[Term] = frozenset()  # the violations of its specs


def _overlay(files: list[File], change: Change, folder: Path) -> Path:
    """Shows clang copies under the files' own names, so that includes and places are kept."""
    folder.mkdir()
    roots = []
    for at, file in enumerate(files):
        copy = folder / str(at)
        copy.write_bytes(
            change.span.replaced(change.new) if file is change.span.file else file.data
        )
        roots.append({"type": "file", "name": file.path, "external-contents": str(copy)})
    layout = {"version": 0, "use-external-names": False, "roots": roots}
    overlay = folder / "overlay.json"
    overlay.write_text(json.dumps(layout, ensure_ascii=False), "utf-8", "surrogateescape")
    return overlay


def compile_mutant(original: Original, mutant: Mutant, scratch: Path) -> Program | Outcome:
    overlay = _overlay(original.files, mutant.change, scratch / mutant.id)
    try:
        return compile_nf(original.program.source, ("-ivfsoverlay", str(overlay)))
    except InputError as error:
        in_the_text = error.where and error.where.line  # and not a failure of clang itself
        return Outcome(Fate.UNCOMPILABLE if in_the_text else Fate.UNDECIDED, reason=error.message)


def violations(problem: Problem) -> frozenset[Term]:
    cases = (case for cases in problem.cases for case in cases.values())
    return frozenset(violation for case in cases for violation in case.violations)


def _judge(original: Original, program: Program) -> Outcome:
    interface, specs = program.interface, original.specs
    if interface != original.program.interface:
        specs = [read_spec(Path(spec.file), interface) for spec in specs]
    problem = problem_of(program, specs, original.solver)
    failure = first_failure(problem, original.impossible)
    if failure is None and program.doubts:
        return Outcome(Fate.UNSUPPORTED, reason=program.doubts[0][0])
    complete = any(spec.complete for spec in specs)
    if failure is None and (INIT in interface.entry_points or not complete):
        # The specs may hold only because nothing reaches their claims. Under a complete spec that
        # takes an NF that never starts, which the first finding tells.
        findings = induction(problem, lambda _: None, False) if complete else prove(problem)
        failed = (finding for finding in findings if finding.verdict is not Verdict.PROVED)
        failure = next((finding for finding in failed if finding.subject in original.proved), None)
    if failure is None:
        return Outcome(Fate.SURVIVED)
    example = failure.counterexample
    reason = example.explanation.message if example else failure.reason
    return Outcome(Fate(failure.verdict.value), failure.subject, reason)


def judge(original: Original, program: Program, seconds: float) -> Outcome:
    try:
        original.solver.allow(seconds)
        return _judge(original, program)
    except InputError as error:
        return Outcome(Fate.UNSUPPORTED, reason=error.message)
    except UndecidedError as error:
        return Outcome(Fate.UNDECIDED, reason=str(error))
