"""Which lines and claims real steps reach. It is sought in other processes, until a deadline."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait

from vigil.toolchain import forks, ir
from vigil.toolchain.earlier import Earlier
from vigil.toolchain.ending import reason_for
from vigil.toolchain.engine.flow import analyse
from vigil.toolchain.engine.instructions import is_plumbing
from vigil.toolchain.engines import INDUCTION
from vigil.toolchain.posing import problem_of
from vigil.toolchain.report_data import Data, step_data
from vigil.toolchain.verify import Report
from vigil.validator import reaching
from vigil.validator.describe import show_verdict
from vigil.validator.errors import Location, UndecidedError
from vigil.validator.interface import NOW, PROCESS
from vigil.validator.problem import Problem
from vigil.validator.protocol.nodes import LOCAL_NOW
from vigil.validator.reaching import Goal, Reached
from vigil.validator.results import Verdict
from vigil.validator.solver import Solver
from vigil.validator.stages import Stage

Answers = Iterator[tuple[Goal, Data | None]]  # a step, or None if there is certainly none
_DECLARATIONS = "vig_declare_"  # functions that nf.h makes of NF_STATE and the like


@dataclass
class Coverage:
    goals: list[Goal] = field(default_factory=list)
    answers: dict[Goal, Data | None] = field(default_factory=dict)
    troubles: list[str] = field(default_factory=list)
    timed_out: bool = False

    def mark(self, goal: Goal) -> str:
        if goal not in self.answers:
            return "undecided"
        return "unreached" if self.answers[goal] is None else "reached"


def is_inductive(report: Report) -> bool:
    """Only then is every path known to be explored, and every state to meet the invariants."""
    own = [finding for finding in report.findings if finding.subject in INDUCTION]
    return bool(own) and all(finding.verdict is Verdict.PROVED for finding in own)


def _lines(module: ir.Module) -> list[Goal]:
    """Those at which the engine would note a step."""
    found: dict[Goal, None] = {}
    for name, function in module.functions.items():
        placed = [each for body in function.blocks for each in body if each.where]
        if placed and not name.startswith(_DECLARATIONS):
            flow = analyse(function)
            places = (each.where for each in placed if not is_plumbing(each, flow))
            found |= {("", Location(at.file, at.line)): None for at in places if at and at.line}
    return list(found)


def _claims(report: Report) -> list[Goal]:
    if report.protocol:
        return [(report.protocol.file, site) for site in sorted(report.protocol.claims)]
    specs = report.earlier.specs if report.earlier else ()
    return [(it.file, site) for it in specs for site in sorted((*it.claims, *it.quiet_arms))]


def _stages(report: Report, earlier: Earlier, solver: Solver) -> list[Stage]:
    program, known = earlier.program, report.problem and report.problem.explorations
    explorations = known or earlier.explorations()
    explorations = explorations or problem_of(program, (), solver).explorations
    problem = Problem(program.interface, explorations, earlier.specs, solver)
    stages, first = problem.stages(is_inductive(report)), report.findings[0]
    never_starts = first.subject == "safety" and first.verdict is Verdict.VACUOUS
    return stages[:1] if never_starts else stages


def _of_lines(report: Report, goals: Sequence[Goal], solver: Solver) -> Answers:
    assert report.earlier
    safe, stages = is_inductive(report), _stages(report, report.earlier, solver)
    questions = [reaching.of_lines(stage, safe) for stage in stages]
    for (_, line), reached in reaching.answers(goals, questions, False):
        if reached or safe:
            yield ("", line), {} if reached else None


def _step(reached: Reached, report: Report) -> Data:
    assert report.interface
    if report.protocol:
        model = reached.witness.model
        witness = replace(reached.witness, model=model.with_values({NOW: model(LOCAL_NOW)}))
        reached = replace(reached, witness=witness)
    example, outcome = reached.example(), ""
    if example.entry == PROCESS and example.trace and example.trace.result is not None:
        outcome = show_verdict(example.witness.model(example.trace.result))
    # The answer may turn on settings that reaching the claim does not.
    example = replace(example, settings=tuple(it.name for it in report.interface.settings))
    extras = {"title": example.explanation.message, "outcome": outcome}
    return step_data(example, report.interface) | extras


def _of_claims(report: Report, goals: Sequence[Goal], solver: Solver) -> Answers:
    if report.protocol:
        safe, questions = True, list(reaching.of_protocol(report.protocol, solver))
    else:
        assert report.earlier
        safe, specs = is_inductive(report), report.earlier.specs
        stages = _stages(report, report.earlier, solver)
        questions = [it for s in specs for at in stages for it in reaching.of_claims(at, s, safe)]
    for goal, reached in reaching.answers(goals, questions, True):
        if reached or safe:
            yield goal, _step(reached, report) if reached else None


def _send(work: Callable[[Solver], Answers], seconds: float, pipe: Connection) -> None:
    try:
        for answer in work(Solver(seconds)):
            pipe.send(answer)
    except Exception as error:
        pipe.send(error if type(error) is UndecidedError else reason_for(error))
    pipe.send(None)


def _collect(found: Coverage, pipes: list[Connection], deadline: float) -> None:
    while pipes and (left := deadline - time.monotonic()) > 0:
        ready = wait(pipes, left)
        for pipe in [pipe for pipe in pipes if pipe in ready]:
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                found.troubles.append("a process of the search died")
                message = None
            match message:
                case None:
                    pipes.remove(pipe)
                case (goal, step):
                    found.answers[goal] = step
                case UndecidedError() if time.monotonic() >= deadline:
                    found.timed_out = True
                case trouble:
                    found.troubles.append(str(trouble))
    found.timed_out |= bool(pipes)


def coverage_of(report: Report, seconds: float) -> Coverage:
    """It needs a deep stack. Whatever goes wrong leaves goals undecided, and does no more."""
    deadline, found = time.monotonic() + seconds, Coverage()
    workers: dict[Connection, int] = {}
    try:
        lines = _lines(report.earlier.program.module) if report.earlier else []
        found.goals = [*lines, *(claims := _claims(report))]
        found.timed_out = seconds <= 0
        for work, goals in ((_of_lines, lines), (_of_claims, claims)) if seconds > 0 else ():
            if goals:
                ours, theirs = Pipe(duplex=False)
                task = partial(_send, partial(work, report, goals), seconds, theirs)
                workers[ours] = forks.start(task)
                theirs.close()
        _collect(found, list(workers), deadline)
    except Exception as error:
        found.troubles.append(reason_for(error))
    finally:
        for pipe, pid in workers.items():
            forks.stop(pid)
            with suppress(OSError):
                pipe.close()
    return found
