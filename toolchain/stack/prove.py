"""Proves one stack on one model of a NIC: start-up, and then each contract of the packet loop."""

from __future__ import annotations

import time
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from vigil.toolchain.image.stack import Stack
from vigil.toolchain.nics.interface import RejectedError
from vigil.toolchain.nics.models import Factory
from vigil.toolchain.stack.claims import Adopt
from vigil.toolchain.stack.code import Code
from vigil.toolchain.stack.contract import Contract, Failure, failure_of, prove_function
from vigil.toolchain.stack.contracts import any_nf, bearssl, host, nfos, rings
from vigil.toolchain.stack.contracts.buffers import BURST, IN_HAND
from vigil.toolchain.stack.contracts.order import contracts_for
from vigil.toolchain.stack.machine import pointer
from vigil.toolchain.stack.paths import Oracle, Path, Turn
from vigil.toolchain.stack.platform import start_up
from vigil.toolchain.stack.shared_types import require_shared_types
from vigil.toolchain.stack.steps import Routine
from vigil.toolchain.stack.symbolic import Symbolic
from vigil.toolchain.stack.values import FaultError
from vigil.toolchain.stack.world import World, survey
from vigil.validator.bits import ones
from vigil.validator.errors import UndecidedError
from vigil.validator.interface import MAX_FRAME
from vigil.validator.parallel import answers
from vigil.validator.results import Verdict
from vigil.validator.solver import Solver
from vigil.validator.terms import FALSE, lift, unknown

START_UP, BASE = "start-up", "the invariant after start-up"
Line = tuple[str, int]


@dataclass(frozen=True)
class Part:
    """The verdict on start-up, or on one function."""

    subject: str
    verdict: Verdict
    reason: str = ""
    failure: Failure | None = None
    paths: int = 1
    lines: frozenset[Line] = field(default=frozenset(), repr=False)  # that it ran
    names: frozenset[str] = field(default=frozenset(), repr=False)  # of the variables that it used


def lines_run(routines: Mapping[str, Routine]) -> frozenset[Line]:
    return frozenset().union(*(routine.lines for routine in routines.values()))


def variables_used(code: Code) -> frozenset[str]:
    """Of those that the module defines."""
    return frozenset(n for n, block in code.blocks.items() if block.writable and code.defines(n))


def attempt(subject: str, work: Callable[[], tuple[Failure | None, int]]) -> Part:
    try:
        failure, count = work()
    except FaultError as fault:
        failure, count = Failure(fault.message, tuple(fault.calls)), 1
    except UndecidedError as error:
        return Part(subject, Verdict.UNDECIDED, str(error))
    verdict, reason = (Verdict.REFUTED, failure.message) if failure else (Verdict.PROVED, "")
    return Part(subject, verdict, reason, failure, count)


# CPython maps and unmaps memory whenever its stack crosses the end of a 16 KiB chunk, and an
# interpreter's calls do that all the time. After a frame of 1 MiB, a chunk has as much to spare.
attempt.__code__ = attempt.__code__.replace(co_stacksize=1 << 17)


def _start(code: Code, stack: Stack, model: Factory, deadline: float) -> World:
    require_shared_types(code.layouts)
    if code.named("vig_run", "runtime/nfos/main.c") != "vig_run":
        raise UndecidedError("start-up ends in another vig_run than the one that has a contract")
    started = start_up(code, stack.shape, model, deadline)
    try:
        nics = [(nic.running(), bar) for nic, bar in zip(started.nics, started.bars, strict=True)]
    except RejectedError as rejected:
        raise FaultError(str(rejected)) from rejected
    if (longest := min(running.longest_frame for running, _ in nics)) < MAX_FRAME:
        raise FaultError(f"start-up has a NIC drop frames of over {longest} bytes")
    world = survey(started.machine, stack.shape, pointer(started.arguments[0]), nics)
    queues = [queue for card in world.cards for queue in (card.rx, card.tx)]
    if any(n.bit_count() != 1 for queue in queues for n in (queue.ring.count, queue.threshold)):
        raise UndecidedError("the proof needs rings and thresholds whose sizes are powers of two")
    for block in started.machine.allocated:  # the invariant takes over what the NICs have
        block.lent = None
    clock = pointer(code.symbol("timebase")).block  # it depends on the machine
    clock.cells = {
        at: (8, unknown(f"timebase {at}", 0, ones(64))) for at in range(0, clock.size, 8)
    }
    return world


def _adopt(world: World, oracle: Oracle) -> tuple[Failure | None, int]:
    forks: list[list[Turn]] = []
    m = Symbolic(world.code, world.routines, Path(oracle, [], forks))
    any_nf.before_any_step(m, world)
    for card in world.cards:
        known = {"the receive head": card.rx.ring.head, "the receive tail": card.rx.ring.tail}
        known |= {"the transmit head": card.tx.ring.head, "the transmit tail": card.tx.ring.tail}
        known |= {f"the frames {which}": 0 for which in ("taken", "sent", "lost")}
        known |= {"a look at the ring": 0}
        m.heap.ghosts |= {rings.ghost(card, name): lift(value) for name, value in known.items()}
    for port in range(world.ports):
        names = (host.port_count_name(world, port, which) for which in ("queued", "sent", "lost"))
        m.heap.ghosts |= dict.fromkeys(names, FALSE)
    claim = Adopt(m)
    try:
        nfos.everything(claim, world, started=False)
    except FaultError as fault:
        return failure_of(fault, m.path) or Failure(fault.message, ()), 1
    if forks:
        raise UndecidedError("start-up leaves more than one state")
    if claim.mbufs != world.pool.size:
        raise FaultError(f"start-up leaks {world.pool.size - claim.mbufs} mbufs")
    return None, 1


def _equip(world: World, m: Symbolic) -> None:
    m.hooks |= bearssl.HOOKS
    for model in (rings, any_nf, nfos):
        model.equip(world, m)


def _function(
    world: World,
    name: str,
    earlier: Mapping[str, type[Contract]],
    kind: type[Contract],
    oracle: Oracle,
) -> tuple[Failure | None, int]:
    outcome = prove_function(world, name, kind, earlier, [partial(_equip, world)], oracle)
    if not outcome.failure and not outcome.ended:
        raise UndecidedError(f"no path through {name} comes to its end")
    return outcome.failure, outcome.paths


def _with_use(world: World, subject: str, work: Callable[[], tuple[Failure | None, int]]) -> Part:
    part = attempt(subject, work)
    return replace(part, lines=lines_run(world.routines), names=variables_used(world.code))


def prove_stack(
    stack: Stack,
    model: Factory,
    with_nfos: bool,
    seconds: float,
    jobs: int,
    only: Container[str] | None = None,
    code: Code | None = None,
    oracle: Oracle | None = None,
) -> list[Part]:
    """It stops at the first part that is not proved.

    With `only`, it tries just those functions, and all of them; that is no proof of the stack.
    The stack's `code`, and any `oracle`, may be given to save work that an earlier proof has done.
    """
    code, found = code.again() if code else Code([stack.bitcode]), []
    oracle = oracle or Oracle(Solver(seconds))
    oracle.solver.allow(seconds)

    def start() -> tuple[None, int]:
        found.append(_start(code, stack, model, time.monotonic() + seconds))
        return None, 1

    parts = [attempt(START_UP, start)]
    if parts[-1].verdict is not Verdict.PROVED:
        return parts
    (world,) = found
    parts.append(_with_use(world, BASE, partial(_adopt, world, oracle)))
    tasks: list[Callable[[], Part]] = []
    earlier: dict[str, type[Contract]] = {}
    contracts = contracts_for(stack.shape, with_nfos)
    if BURST + sum(kind.keeps for kind in contracts.values()) > IN_HAND:  # none is active twice
        return [*parts, Part(BASE, Verdict.UNDECIDED, "the contracts keep too many mbufs at hand")]
    for (source, function), kind in contracts.items():
        if (name := code.named(function, source)) is None:
            return [*parts, Part(function, Verdict.UNDECIDED, f"{source} has no {function}")]
        work = partial(_function, world, name, dict(earlier), kind, oracle)
        if only is None or function in only:
            tasks.append(partial(_with_use, world, function, work))
        earlier[name] = kind
    done: dict[int, Part] = {}
    for at, part in answers(tasks if parts[-1].verdict is Verdict.PROVED else [], jobs):
        done[at] = part
        if part.verdict is not Verdict.PROVED and only is None:
            break
    return parts + [done[at] for at in sorted(done)]
