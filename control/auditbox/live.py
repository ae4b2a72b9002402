"""Brings a chain up in network namespaces, asks its controller, and takes it down."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from vigil.control import keys, live
from vigil.control.auditbox import chain as stored
from vigil.control.auditbox import daemon, deployment
from vigil.control.auditbox.chain import SWITCH, Chain, Node
from vigil.control.auditbox.deployment import FABRIC, LINK, OUTSIDE, Deployment
from vigil.control.auditbox.state import begin_run
from vigil.control.deployment import pid_of
from vigil.control.launch import Launch
from vigil.control.live import Status as Status
from vigil.control.logs import CONTROLLER
from vigil.toolchain.image import tools
from vigil.validator.errors import InputError, Location

if TYPE_CHECKING:  # `status` and `down` start sooner without the compiler
    from vigil.toolchain.image.making import Kernel

_CONTROLLER = live.module_command(daemon.__name__)
_BOOT = live.module_command("vigil.control.auditbox.nfos_node")


def require_root(command: str) -> None:
    live.require_root("chain", command)


def plan(chain: Chain, policy: Path) -> Deployment:
    """Its namespaces, if they are free. It has no commands yet."""
    homes = {name: f"{chain.name}.{name}" for name in (SWITCH, CONTROLLER)}
    homes |= {node.name: f"{chain.name}.node.{node.name}" for node in chain.nodes}
    hosts = {n.name: f"{chain.name}.{n.name}" for n in chain.gateways if not n.interface}
    borrowed = {node.name: node.interface for node in chain.gateways if node.interface}
    lines = {name: Location(str(policy), chain.node(node).line) for node, name in borrowed.items()}
    were_up = [name for name, where in lines.items() if live.is_up(name, where)]
    if any(node.nfos_memory for node in chain.nodes):
        tools.for_images()
        tools.find(tools.QEMU)
    planned = Deployment(homes, {}, hosts, borrowed, were_up)
    live.require_free(planned, "chain")
    return planned


def _install_image(state: Path, node: Node, kernel: "Kernel", key: bytes) -> list[str]:
    (folder := state / deployment.FOLDER / node.name).mkdir(mode=0o700)
    image = folder.absolute() / "node.iso"
    image.touch(mode=0o600)  # it holds the link's key
    with image.open("wb") as file:
        kernel.write_iso(file, key)
    return [*_BOOT, str(image), str(node.nfos_memory)]


def _commands(
    state: Path, chain: Chain, launches: dict[str, Launch], kernels: Mapping[str, "Kernel"]
) -> dict[str, list[str]]:
    commands = {
        name: [] if name in kernels else live.install(state, name, launch)
        for name, launch in launches.items()
    }
    if "nf_control" in launches[SWITCH].entry_points:
        commands[SWITCH] += "--control", deployment.socket_path(state, SWITCH).name
    for node in chain.nodes:
        key = keys.ensure(keys.link_path(state, node.name))
        ports = [FABRIC] if node.nf else [FABRIC, node.interface or OUTSIDE]
        commands[SWITCH] += "--iface", deployment.far_end(node)
        if kernel := kernels.get(node.name):
            commands[node.name] += *_install_image(state, node, kernel, key), LINK, *ports
        else:
            commands[node.name] += live.link_options(state, node.name, chain.log_rate)
            commands[node.name] += "--iface", *ports
    return commands | {CONTROLLER: _CONTROLLER}


def _hindrance(status: Status) -> str:
    silent = [name for name, node in status["nodes"].items() if node["condition"] == "silent"]
    return str(
        status["disk_error"] or status["spent"] or (silent and f"{silent[0]} is silent") or ""
    )


def _start_controller(state: Path, deployed: Deployment, *options: str) -> None:
    commands = {CONTROLLER: [*_CONTROLLER, *options]}
    deployment.start(state, replace(deployed, commands=commands), CONTROLLER)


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
    kernels: Mapping[str, "Kernel"],
) -> None:
    """The state folder must be claimed, and hold no deployment."""
    begin_run(state, chain, "live")
    with live.deploying(state, planned):
        planned = replace(planned, commands=_commands(state, chain, launches, kernels))
        deployment.save(state, planned)
        deployment.make_network(state, chain, planned)
        _launch(state, planned)


def resume(state: Path, chain: Chain, unproved: bool) -> bool:
    """Starts a new controller for nodes that have lost theirs. False if no nodes are left."""
    if not (deployed := live.orphaned(state, "chain", "chain")):
        return False
    running, remedy = stored.load(state), "run `vigil chain down` first"
    if replace(running, proofs=()) != chain:
        raise InputError("the nodes that are running have another policy", remedy=remedy)
    if not unproved and not all(proof.proved for proof in running.proofs):
        remedy = f"add --unproved, or {remedy}"
        raise InputError("the nodes that are running are not proved", remedy=remedy)
    deployment.set_outsides(chain, deployed, "up")
    _start_controller(state, deployed)
    live.wait_for(state, "resume", lambda status: status["ready"] or _hindrance(status))
    return True


def status(state: Path) -> Status:
    """Its stage is "down" with no deployment, and "uncontrolled" if no controller answers."""
    chain, deployed = stored.load(state), deployment.load(state)
    found = live.status(state, deployed)
    found |= {"format": 1, "chain": chain.name, "mode": chain.mode}
    found["unproved"] = [proof.nf for proof in chain.proofs if not proof.proved]
    found["nfos"] = [node.name for node in chain.nodes if node.nfos_memory]
    if deployed:
        found["interfaces"] = deployed.borrowed
    found["healthy"] = found["stage"] == "up" and not _hindrance(found)
    found["healthy"] &= all(found.get("pids", {}).values())
    return found


def rotate(state: Path) -> int:
    """The new epoch, once every node sends with it."""
    if (before := status(state))["stage"] != "up":
        raise InputError(f"the chain in {state} has no controller", remedy="run `vigil chain up`")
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
    """False if it was down already. The state folder must be claimed."""
    if not (deployed := deployment.load(state)):
        return False
    if not force and any(pid_of(state, node.name) for node in stored.load(state).nodes):
        live.flush(state, lambda: _start_controller(state, deployed, daemon.CLOSING))
    deployment.remove(state, deployed)
    return True
