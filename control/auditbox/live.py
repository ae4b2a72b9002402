"""Brings a chain up in network namespaces, asks its controller, and takes it down."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from vigil.control import deployment, live, machines, staging
from vigil.control.auditbox import chain as stored
from vigil.control.auditbox import daemon, wiring
from vigil.control.auditbox.chain import SWITCH, Chain
from vigil.control.auditbox.state import begin_run
from vigil.control.auditbox.wiring import FABRIC, OUTSIDE
from vigil.control.deployment import Deployment
from vigil.control.launch import Launch, not_proved
from vigil.control.live import Status
from vigil.control.logs import CONTROLLER
from vigil.control.machines import Image
from vigil.control.system import System
from vigil.validator.errors import InputError, Location

SYSTEM = System("chain", "chain", stored.load)


def plan(chain: Chain, policy: Path) -> Deployment:
    """Its namespaces, if they are free. It has no commands yet."""
    homes = {name: f"{chain.name}.{name}" for name in (SWITCH, CONTROLLER)}
    homes |= {node.name: f"{chain.name}.node.{node.name}" for node in chain.nodes}
    hosts = {n.name: f"{chain.name}.{n.name}" for n in chain.gateways if not n.interface}
    borrowed = {node.name: node.interface for node in chain.gateways if node.interface}
    lines = {name: Location(str(policy), chain.node(node).line) for node, name in borrowed.items()}
    were_up = [name for name, where in lines.items() if staging.is_up(name, where)]
    if any(node.nfos_memory for node in chain.nodes):
        machines.require_tools()
    planned = Deployment(homes, {}, hosts, borrowed, were_up)
    staging.require_free(planned, "chain")
    return planned


def _commands(
    state: Path, chain: Chain, launches: dict[str, Launch], images: Mapping[str, Image]
) -> dict[str, list[str]]:
    far_ends = map(wiring.far_end, chain.nodes)
    commands = {SWITCH: staging.process_command(state, SWITCH, launches[SWITCH], far_ends, None)}
    if "nf_control" in launches[SWITCH].entry_points:
        commands[SWITCH] += "--control", deployment.socket_path(state, SWITCH).name
    own = {}
    for node in chain.nodes:
        name, ports = node.name, [FABRIC] if node.nf else [FABRIC, node.interface or OUTSIDE]
        if node.nfos_memory:
            own[name] = staging.machine_command(state, name, images[name], ports, node.nfos_memory)
        else:
            own[name] = staging.process_command(state, name, launches[name], ports, chain.log_rate)
    return own | commands | {CONTROLLER: staging.module_command(daemon.__name__)}


def _hindrance(status: Status) -> str:
    silent = [name for name, node in status["nodes"].items() if node["condition"] == "silent"]
    refused = (f"{name} is refused: {reason}" for name, reason in status["refused"].items())
    causes = status["disk_error"], status["spent"], *refused, *(f"{it} is silent" for it in silent)
    return str(next(filter(None, causes), ""))


def _launch(state: Path, deployed: Deployment) -> None:
    live.start_all(state, deployed)
    status = live.wait_for(state, "give out keys", lambda s: s["ready"] or _hindrance(s))
    if not status["ready"]:
        raise InputError(f"the chain did not start: {_hindrance(status)}")
    live.wait_for_hosts(state, deployed)


def up(
    state: Path,
    chain: Chain,
    planned: Deployment,
    launches: dict[str, Launch],
    images: Mapping[str, Image],
) -> None:
    """The state folder must be claimed, and hold no deployment."""
    begin_run(state, chain, "live")
    with staging.deploying(state, planned):
        planned = replace(planned, commands=_commands(state, chain, launches, images))
        deployment.save(state, planned)
        wiring.make(state, chain, planned)
        _launch(state, planned)


def resume(state: Path, chain: Chain, unproved: bool, has_switch: bool) -> bool:
    """Starts a new controller for nodes that have lost theirs. False if no nodes are left."""
    if not (deployed := SYSTEM.orphaned(state)):
        return False
    running, remedy = stored.load(state), "run `vigil chain down` first"
    if replace(running, proofs=()) != chain:
        raise InputError("the nodes that are running have another policy", remedy=remedy)
    SYSTEM.check_resumable(running.proofs, unproved, has_switch)
    wiring.set_outsides(chain, deployed, "up")
    live.start_controller(state, deployed)
    live.wait_for(state, "resume", lambda status: status["ready"] or _hindrance(status))
    return True


def status(state: Path) -> Status:
    """Its stage is "down" with no deployment, and "uncontrolled" if no controller answers."""
    chain, deployed = stored.load(state), deployment.load(state)
    found = live.status(state, deployed)
    found |= {"format": 1, "chain": chain.name, "mode": chain.mode}
    found["unproved"] = not_proved(chain.proofs)
    found["nfos"] = [node.name for node in chain.nodes if node.nfos_memory]
    if deployed:
        found["interfaces"] = deployed.borrowed
    found["healthy"] = found["stage"] == "up" and not _hindrance(found)
    found["healthy"] &= all(found.get("pids", {}).values())
    return found


def rotate(state: Path) -> int:
    """The new epoch, once every node sends with it."""
    if (before := status(state))["stage"] != "up":
        raise SYSTEM.uncontrolled(state)
    if reason := _hindrance(before):
        raise InputError(f"cannot rotate: {reason}")
    before = live.ask(state, "rotate") or before

    def moved(now: Status) -> bool:
        return bool(now["ready"] and now["epoch"] > before["newest_epoch"])

    after = live.wait_for(state, "rotate", lambda now: moved(now) or _hindrance(now))
    if not moved(after):
        raise InputError(f"the rotation has to wait: {_hindrance(after)}")
    return int(after["epoch"])


def down(state: Path, force: bool) -> bool:
    return live.down(state, force, daemon.CLOSING)
