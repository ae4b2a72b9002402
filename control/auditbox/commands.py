"""The commands that take a policy: `check`, `up` and `replay`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vigil.control import captures
from vigil.control.auditbox import live, programs
from vigil.control.auditbox import replay as replayer
from vigil.control.auditbox.chain import Chain
from vigil.control.auditbox.live_commands import audit_hint, describe
from vigil.control.auditbox.policy.graph import pipelets
from vigil.control.auditbox.policy.read import Policy, read_policy
from vigil.control.auditbox.state import check_fit
from vigil.control.launch import Launch
from vigil.control.machines import Image
from vigil.control.output import replay_counts, say
from vigil.control.programs import SECONDS, Progress
from vigil.control.replaying import Outcome
from vigil.control.state import claimed
from vigil.toolchain.locate import locate
from vigil.toolchain.orderly import orderly
from vigil.toolchain.supervise import supervise


@dataclass(frozen=True)
class Request:
    policy: Path
    state: Path
    unproved: bool
    switch: str | None
    switch_settings: Sequence[str]


Prepared = tuple[Chain, dict[str, Launch], dict[str, Image]]


def _prepare(policy: Policy, request: Request, booting: bool) -> Prepared:
    switch = None if request.switch is None else locate(request.switch)

    def work(tell: Progress) -> Prepared:
        launches = programs.prepare(policy, switch, request.switch_settings, tell)
        prove = not request.unproved
        images = programs.images(policy, launches, prove, tell) if booting else {}
        return programs.with_proofs(policy, prove, tell, images), launches, images

    return supervise(work, SECONDS)


def _outline(chain: Chain) -> Iterator[str]:
    yield f"{chain.name} is a sound policy, in {chain.mode} mode"
    for node in chain.nodes:
        where = ", on NFOS" * bool(node.nfos_memory)
        yield f"  node {node.id}: {node.name}, {node.nf or 'a gateway'}{where}"
    for name, edges in pipelets(chain).items():
        pairs = dict.fromkeys(f"{edge.source} -> {edge.target}" for edge in edges)
        yield f"  pipelet {name}: {', '.join(pairs)}"


def check(path: Path) -> None:
    policy = read_policy(path)

    def work(tell: Progress) -> None:
        programs.images(policy, programs.prepare(policy, progress=tell), False, tell)

    supervise(work, SECONDS)
    say(_outline(policy.chain))


def up(request: Request) -> None:
    policy, state = read_policy(request.policy), request.state
    has_switch = bool(request.switch or request.switch_settings)
    live.SYSTEM.require_root("up")
    with claimed(state):
        with orderly():
            if live.resume(state, policy.chain, request.unproved, has_switch):
                say(["Resumed, with the nodes that were running.", *describe(live.status(state))])
                return
            check_fit(state, policy.chain, "live")
            live.plan(policy.chain, policy.path)  # a proof is long, so refuse what we can first
        chain, launches, images = _prepare(policy, request, booting=True)
        with orderly():
            live.up(state, chain, live.plan(chain, policy.path), launches, images)
            say(describe(live.status(state)))


def _summary(chain: Chain, outcome: Outcome, state: Path) -> Iterator[str]:
    for node in chain.gateways:
        yield f"{node.name}: {outcome.entered[node.name]} in, {outcome.left[node.name]} out"
    if booted := [node.name for node in chain.nodes if node.nfos_memory]:
        yield f"on Linux here, since only a live chain boots NFOS: {', '.join(booted)}"
    yield from replay_counts(outcome.skipped, outcome.counters)
    if spent := outcome.status["spent"]:
        yield spent
    violations = sum(node["violations"] for node in outcome.status["nodes"].values())
    missing = f", packets missing: {outcome.status['missing']}" * (chain.mode == "flow")
    yield f"violations: {violations}{missing}. Next: {audit_hint(state)}"


def replay(request: Request, given: Sequence[str], out: Path, fabric: bool) -> None:
    policy, state = read_policy(request.policy), request.state
    with orderly():
        outputs = replayer.output_paths(policy.chain, out, fabric)
        gateways = [node.name for node in policy.chain.gateways]
        inputs = captures.named(given, gateways, "gateway", outputs.values())
    with claimed(state):
        with orderly():
            check_fit(state, policy.chain, "replay")
        chain, launches, _ = _prepare(policy, request, booting=False)
        with orderly():
            outcome = replayer.replay(state, chain, launches, inputs, out, fabric)
    say(_summary(chain, outcome, state))
