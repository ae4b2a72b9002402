"""Proves one function of libVig."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from vigil.toolchain import ir, llvm
from vigil.toolchain.bitcode import linked
from vigil.toolchain.clang import compile_c
from vigil.toolchain.contracts import signature
from vigil.toolchain.engine.machine import PathEndsError
from vigil.toolchain.engine.state import State
from vigil.toolchain.glue import c_string
from vigil.toolchain.ir_reader import read_module
from vigil.toolchain.libproof import tables
from vigil.toolchain.libproof.annotations import Annotations
from vigil.toolchain.libproof.arguments import cases
from vigil.toolchain.libproof.clauses import Goal, Prover, find_model, small_model
from vigil.toolchain.libproof.functions import FunctionVerifier
from vigil.toolchain.libproof.layouts import Types
from vigil.toolchain.libproof.primitives import PrimitiveVerifier
from vigil.toolchain.libproof.records import PRIMITIVES, TableVerifier
from vigil.toolchain.libproof.verifier import Verifier
from vigil.toolchain.linker import link
from vigil.validator.errors import InputError, Location, UndecidedError
from vigil.validator.results import Verdict
from vigil.validator.solver import Solver
from vigil.validator.spec.contracts import Contract, load_contracts
from vigil.validator.spec.structures import structures_of
from vigil.validator.structures import STRUCTURES
from vigil.validator.terms import TRUE, all_of, any_of

_SECONDS = 600
_RECORDS = "records.h"
# The engine knows no vector instructions. Each of these rests on the assumption of that name.
_ONLY_TESTED = {
    ("block_mac.c", "vig_block_mac"): "aes",
    ("ctr.c", "vig_ctr_xor"): "aes",
    ("gmac.c", "vig_gmac_check"): "gmac",
    ("gmac.c", "vig_gmac_sign"): "gmac",
}


@dataclass(frozen=True)
class Task:
    file: Path
    function: str


@dataclass(frozen=True)
class Outcome:
    task: Task
    verdict: Verdict
    reason: str
    where: Location | None
    seconds: float
    assumption: str = ""  # what stands in for a proof that is not tried


@dataclass(frozen=True)
class Unit:
    """One C file of libVig, compiled as an NF's is."""

    module: ir.Module
    types: Types
    contracts: dict[str, Contract]
    header: int


def _has_intrinsics(file: Path) -> bool:
    return any(file.name == name for name, _ in _ONLY_TESTED)


def _unsealed(bitcode: bytes) -> ir.Module:
    """Good only for its functions' names and types."""
    with linked([bitcode]) as module:
        return read_module(llvm.api().GetModuleContext(module), module)


@cache
def unit(file: Path) -> Unit:
    text = f"#include {c_string(str(file))}\n"
    if any(structure.c_type == file.stem for structure in STRUCTURES.values()):
        # As the glue sees it, before the file can change what the name means.
        text = f"#include <vigil/host.h>\nconst int proof_header = vig_{file.stem}_header;\n{text}"
    if file.name == _RECORDS:
        text += f"void *const proof_keeps[] = {{{', '.join(PRIMITIVES)}}};\n"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "unit.c").write_text(text)
        compiled = compile_c(Path(folder, "unit.c"))
    for message, where in compiled.doubts:
        raise InputError(message, where)
    if _has_intrinsics(file):
        module, text = _unsealed(compiled.bitcode), ""
    else:
        linked = link([compiled.bitcode], Location(str(file)))
        module, text = linked.module, linked.text
    header = getattr(getattr(module.globals.get("proof_header"), "value", None), "value", 0)
    beside = (file.with_suffix(suffix) for suffix in (".contract.py", ".host.py"))
    contracts = load_contracts(path for path in beside if path.exists())
    return Unit(module, Types(text), contracts, header)


def tasks(folder: Path) -> Iterator[Task]:
    """One or more for each function that another file can call."""
    yield from (Task(folder / _RECORDS, name) for name in PRIMITIVES)
    for file in sorted(folder.glob("*.c")):
        code, own = unit(file), [s for s in STRUCTURES.values() if s.c_type == file.stem]
        yield from [Task(file, "lemmas")] if own else []
        defined = (name for name, f in code.module.functions.items() if f.blocks and f.exported)
        yield from (Task(file, name) for name in dict.fromkeys([*defined, *code.contracts]))
    # An NF's proof assumes every contract in the folder.
    for file in sorted(folder.glob("*.contract.py")):
        if not file.with_name(file.name.removesuffix(".contract.py") + ".c").exists():
            raise InputError(f"{file.name} has no C beside it", Location(str(file)))


def _code_of(module: ir.Module, name: str) -> object:
    """A function and all that it names, in a form that compares."""
    if (function := module.functions.get(name)) is None:
        return module.globals.get(name)
    body = [[replace(i, where=None) for i in block] for block in function.blocks]
    used = (o.name for b in body for i in b for o in i.operands if isinstance(o, ir.Symbol))
    inner = [_code_of(module, other) for other in used if other != name]
    return function.signature, function.parameters, body, inner


def _check_primitives(file: Path) -> None:
    """They are known by name, so a macro or a namesake must not have changed them."""
    own, proved = unit(file).module, unit(file.with_name(_RECORDS)).module
    for name in PRIMITIVES:
        if name in own.functions and _code_of(own, name) != _code_of(proved, name):
            raise UndecidedError(f"{name} is not the one of {_RECORDS}")


class _OnlyTestedError(Exception):
    """Its one argument names the assumption."""


Plan = tuple[Verifier, Callable[[], list[State]]]


def _plans(task: Task, solver: Solver) -> Iterator[Plan]:
    """The runs that together prove a function. Each makes goals, and gives the final states."""
    code, name = unit(task.file), task.function
    proof = task.file.with_suffix(".proof.py")
    own = [s for s in STRUCTURES.values() if s.c_type == task.file.stem]
    contract, function = code.contracts.get(name), code.module.functions.get(name)
    if contract and (
        not (function and function.blocks and function.exported)
        or function.signature != signature(contract)
    ):
        raise UndecidedError("the C does not define it with the type in its contract")
    if contract and (assumption := _ONLY_TESTED.get((task.file.name, name))):
        raise _OnlyTestedError(assumption)
    if contract and _has_intrinsics(task.file):
        raise UndecidedError("nothing in this file can be proved")

    created = [s for s in own if name == f"vig_{s.creator}_create"]
    if contract and (created or name == "lemmas" or name in PRIMITIVES):
        raise UndecidedError("no NF may call it, so it cannot have a contract")

    def on_table(prove: Callable[..., list[State]], *args: object) -> Plan:
        _check_primitives(task.file)
        verifier = TableVerifier(code.module, code.types, Annotations(proof), solver, code.header)
        return verifier, partial(prove, verifier, *args)

    if task.file.name == _RECORDS:
        primitives = PrimitiveVerifier(code.module, code.types, solver)
        yield primitives, partial(primitives.prove, name)
    elif own and function is None:
        yield on_table(tables.prove_lemmas, own)
    elif created:
        yield on_table(tables.prove_creation, function, created)
    elif own and contract:
        for structure in structures_of(contract.parameters[0].kind):
            if structure not in own:
                raise UndecidedError(f"this file's invariant is not that of a {structure.name}")
            for case in cases(contract, Annotations(proof)):
                yield on_table(tables.prove_function, function, contract, structure, case)
    elif function and contract:
        for case in cases(contract, Annotations(proof)):
            plain = FunctionVerifier(code.module, code.types, Annotations(proof), solver)
            yield plain, partial(plain.prove, function, contract, case)
    else:
        raise UndecidedError("it has no contract")


def _batches(goals: Sequence[Goal]) -> Iterator[list[Goal]]:
    """The engine's hazards are mostly easy, and are tried together."""
    open_goals = (goal for goal in goals if goal.clause.body is not TRUE)
    for (_, is_hazard), group in groupby(open_goals, lambda goal: (goal.facts, goal.is_hazard)):
        listed = list(group)
        yield from [listed] if is_hazard else ([goal] for goal in listed)


def prove_task(task: Task, seed: int) -> Outcome:
    started, solver = time.monotonic(), Solver(_SECONDS, seed)
    proved: set[tuple[object, ...]] = set()
    runs = False

    def outcome(verdict: Verdict, reason: str = "", goal: Goal | None = None) -> Outcome:
        reason, where = (
            (f"{reason}: {goal.clause.name}", goal.clause.where) if goal else (reason, None)
        )
        return Outcome(task, verdict, reason, where, time.monotonic() - started)

    batch: list[Goal] = []
    try:
        for verifier, run in _plans(task, solver):
            batch, states, prover = [], [], Prover(solver, verifier.encodings)
            try:
                states, is_whole = run(), True
            except PathEndsError:
                is_whole = False
            for batch in _batches(verifier.goals()):
                broken = ~all_of(goal.clause.body for goal in batch)
                facts = verifier.facts_of(batch[0])
                if (key := (broken, *((f.variables, f.body) for f in facts))) in proved:
                    continue
                if model := find_model(prover, broken, facts, verifier.small):
                    goal = next((goal for goal in batch if not model(goal.clause.body)), batch[0])
                    return outcome(Verdict.REFUTED, "this is false", goal)
                proved.add(key)
            batch, ends = [], any_of(state.path.term for state in states)
            if not is_whole:
                raise UndecidedError("a path ended before all the goals were made")
            runs = runs or bool(small_model(prover, ends, verifier.facts, verifier.small))
    except _OnlyTestedError as error:
        return replace(outcome(Verdict.UNDECIDED, "tested, not proved"), assumption=str(error))
    except UndecidedError as error:
        return outcome(Verdict.UNDECIDED, str(error), batch[0] if batch else None)
    return (
        outcome(Verdict.PROVED)
        if runs
        else outcome(Verdict.VACUOUS, "no call can meet its precondition")
    )
