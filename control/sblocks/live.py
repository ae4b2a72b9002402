"""Creates, updates and destroys a function in namespaces of its own. The folder must be claimed."""

import hashlib
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vigil.control import deployment, files, live, namespaces, processes
from vigil.control.deployment import FULL_MTU, HOST_END, LINK, Deployment
from vigil.control.launch import Launch, Proof
from vigil.control.live import Status
from vigil.control.logs import CONTROLLER
from vigil.control.namespaces import End
from vigil.control.sblocks import daemon
from vigil.control.sblocks import state as stored
from vigil.control.sblocks.function import Function
from vigil.control.sblocks.state import NODE, Firewalls, Running
from vigil.validator.errors import InputError

_LINK_RATE, MOST_PORTS = 4, 32


def _side(port: int) -> str:
    return ("inside", "outside")[port] if port < 2 else f"port{port}"


def plan(name: str, ports: int, interfaces: Sequence[str]) -> Deployment:
    """The first ports get the interfaces, and each other a host. It has no commands yet."""
    if len(interfaces) > ports or len(set(interfaces)) < len(interfaces):
        raise InputError(f"the graph has {ports} ports", remedy="give each one --iface at most")
    if ports > MOST_PORTS:
        raise InputError(f"a live function has at most {MOST_PORTS} ports", remedy="use fewer")
    homes = {part: f"{name}.{part}" for part in (NODE, CONTROLLER)}
    hosts = {_side(port): f"{name}.{_side(port)}" for port in range(len(interfaces), ports)}
    borrowed = {f"{NODE}/{port}": interface for port, interface in enumerate(interfaces)}
    planned = Deployment(homes, {}, hosts, borrowed, [it for it in interfaces if live.is_up(it)])
    live.require_free(planned, "function", "--name NAME")
    return planned


def _interfaces(deployed: Deployment, ports: int) -> list[str]:
    return [deployed.borrowed.get(f"{NODE}/{port}", f"vigil-{port}") for port in range(ports)]


def _running(name: str, it: Function, proof: Proof) -> Running:
    fixed = repr([it.legend, *(table.rows for table in it.tables if not table.is_firewall)])
    ruled = tuple(table.name for table in it.tables if table.is_given)
    return Running(name, it.ports, proof, hashlib.sha256(fixed.encode()).hexdigest(), ruled)


def _offer_rules(state: Path, it: Function) -> int:
    """To the controller, and to the function's next start. It gives their generation."""
    tables = [table for table in it.tables if table.is_firewall]
    for table in tables:
        files.replace(state / deployment.FOLDER / NODE / table.name, table.text)
    generation = stored.load_firewalls(state).generation + 1
    rules = tuple((table.element, table.rows) for table in tables)
    stored.save_firewalls(state, Firewalls(generation, rules))
    return generation


def _install(state: Path, planned: Deployment, it: Function, launch: Launch) -> Deployment:
    shutil.rmtree(state / deployment.FOLDER / NODE, ignore_errors=True)
    launch = replace(
        launch, tables={t.name: t.text for t in it.tables if t.is_firewall} | launch.tables
    )
    ports = (word for name in _interfaces(planned, it.ports) for word in ("--iface", name))
    command = [
        *live.install(state, NODE, launch),
        *live.link_options(state, NODE, _LINK_RATE),
        *ports,
    ]
    commands = {NODE: command, CONTROLLER: live.module_command(daemon.__name__)}
    deployment.save(state, planned := replace(planned, commands=commands))
    return planned


def _settle(state: Path, generation: int) -> None:
    def is_done(now: Status) -> bool:
        return bool(now["generation"] >= generation and now["condition"] != "loading")

    if live.wait_for(state, "load the rules", is_done)["condition"] == "silent":
        remedy = "it gets the rules once it answers; `vigil sblocks status` shows that"
        raise InputError("the function is silent", remedy=remedy)


def _start(state: Path, deployed: Deployment, it: Function) -> None:
    generation = _offer_rules(state, it)
    live.start_all(state, deployed)
    _settle(state, generation)


def _wire(state: Path, planned: Deployment, ports: int) -> None:
    home, names = planned.homes[NODE], _interfaces(planned, ports)
    wires = [(End(home, LINK), End(planned.homes[CONTROLLER], daemon.FAR_END))]
    for port in range(len(planned.borrowed), ports):
        wires.append((End(home, names[port], FULL_MTU), End(planned.hosts[_side(port)], HOST_END)))
    deployment.make(state, planned, wires)
    namespaces.ip(home, *(f"link set dev {name} up" for name in planned.borrowed.values()))


def create(
    state: Path, name: str, interfaces: Sequence[str], it: Function, launch: Launch, proof: Proof
) -> None:
    planned = plan(name, it.ports, interfaces)
    stored.begin_run(state, _running(name, it, proof), it.legend, time.time_ns())
    with live.deploying(state, planned):
        deployed = _install(state, planned, it, launch)
        _wire(state, deployed, it.ports)
        _start(state, deployed, it)
        live.wait_for_hosts(state, deployed)


def deployed_for(state: Path, it: Function) -> Deployment:
    """The deployment, if this function can take its place."""
    running, remedy = stored.load(state), "run `vigil sblocks destroy`, and then `create`"
    if not (deployed := deployment.load(state)):
        raise InputError(f"{running.name} is down", remedy="run `vigil sblocks create`")
    if not deployment.is_whole(state, deployed):
        raise InputError(f"some of the namespaces of {running.name} are gone", remedy=remedy)
    if it.ports != running.ports:
        message = f"{running.name} has {running.ports} ports, and this graph {it.ports}"
        raise InputError(message, remedy=remedy)
    for table in (
        table for table in it.tables if table.name in running.ruled and not table.is_given
    ):
        remedy = "give --rules again; an empty file removes them"
        raise InputError(f"this would leave {table.name} empty", remedy=remedy)
    return deployed


def _flush(state: Path, deployed: Deployment) -> None:
    if deployment.pid_of(state, NODE) or deployment.pid_of(state, CONTROLLER):
        live.flush(state, lambda: deployment.start(state, deployed, CONTROLLER))


def update(state: Path, it: Function, launch: Launch, proof: Proof) -> bool:
    """Whether the function had to be restarted."""
    before, deployed = stored.load(state), deployed_for(state, it)
    after = _running(before.name, it, proof)
    is_same = (before.proof.digest, before.signatures) == (proof.digest, after.signatures)
    if (
        is_same
        and deployment.pid_of(state, NODE)
        and status(state)["stage"] in ("up", "uncontrolled")
    ):
        generation = _offer_rules(state, it)
        stored.save(state, after if proof.proved else replace(after, proof=before.proof))
        if not deployment.pid_of(state, CONTROLLER):
            deployment.start(state, deployed, CONTROLLER)
        elif not live.ask(state, "reload"):
            raise InputError("cannot change the rules: the controller is silent")
        _settle(state, generation)
        return False
    _flush(state, deployed)
    for part in (CONTROLLER, NODE):
        processes.stop([deployment.lock_path(state, part)])
    deployed = _install(state, deployed, it, launch)
    stored.begin_run(state, after, it.legend, time.time_ns())
    _start(state, deployed, it)
    return True


def status(state: Path) -> Status:
    running, deployed = stored.load(state), deployment.load(state)
    found: Status = live.status(state, deployed) | {"format": 1, "function": running.name}
    found |= {"graph": running.proof.nf, "proved": running.proof.proved}
    found["interfaces"] = list(deployed.borrowed.values()) if deployed else []
    is_whole = found["stage"] == "up" and all(found["pids"].values())
    return found | {
        "healthy": is_whole and found["condition"] != "silent" and not found["disk_error"]
    }


def destroy(state: Path, force: bool) -> bool:
    """False if it was down already."""
    if deployed := deployment.load(state):
        if not force and deployment.is_whole(state, deployed):
            _flush(state, deployed)
        deployment.remove(state, deployed)
    return bool(deployed)
