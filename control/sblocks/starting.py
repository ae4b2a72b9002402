"""Creates and updates a live function. The folder must be claimed."""

import hashlib
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vigil.control import deployment, files, live, staging
from vigil.control.deployment import Deployment
from vigil.control.logs import CONTROLLER
from vigil.control.sblocks import daemon, policies, wiring
from vigil.control.sblocks import state as stored
from vigil.control.sblocks.function import LINK_RATE, Function, Prepared
from vigil.control.sblocks.live import deployed_in, settle, status
from vigil.control.sblocks.policies import Policy
from vigil.control.sblocks.state import SWITCH, Housing, Running, instance_name
from vigil.validator.errors import InputError


def _running(housing: Housing, it: Function, prepared: Prepared) -> Running:
    fixed = [it.legend, it.settings, *(table.rows for table in it.tables if not table.firewall)]
    digest = hashlib.sha256(repr(fixed).encode()).hexdigest()
    ruled = tuple(table.name for table in it.tables if table.is_given)
    return Running(housing, it.ports, prepared.proof, digest, ruled, prepared.layouts)


def _offer_policy(state: Path, housing: Housing, prepared: Prepared) -> int:
    """To the controller, and to a process's next start. It gives the generation."""
    firewalls = [table for table in prepared.tables if table.firewall]
    for number in () if housing.memory else housing.slots:
        for table in firewalls:
            files.replace(
                deployment.folder_of(state, instance_name(number)) / table.name, table.text
            )
    generation = policies.load(state).generation + 1
    tables = tuple((table.firewall, table.rows) for table in prepared.tables)
    policies.save(state, Policy(generation, tuple(it.firewall for it in firewalls), tables))
    return generation


def _command(
    state: Path, name: str, running: Running, planned: Deployment, it: Prepared
) -> list[str]:
    ports = wiring.interfaces_of(name, running.housing, planned, running.ports)
    if it.image and name != SWITCH:
        return staging.machine_command(state, name, it.image, ports, running.housing.memory)
    shutil.rmtree(deployment.folder_of(state, name), ignore_errors=True)
    tables = {table.name: table.text for table in it.tables if table.firewall} | it.launch.tables
    launch = it.switch if it.switch and name == SWITCH else replace(it.launch, tables=tables)
    return staging.process_command(state, name, launch, ports, 1 if name == SWITCH else LINK_RATE)


def _start(
    state: Path, running: Running, planned: Deployment, it: Function, prepared: Prepared
) -> None:
    """The instances that were running, or else the first."""
    housing = running.housing
    every = {name: _command(state, name, running, planned, prepared) for name in housing.nodes}
    wanted = {*planned.commands, instance_name(1), SWITCH}
    commands = {name: command for name, command in every.items() if name in wanted}
    commands[CONTROLLER] = staging.module_command(daemon.__name__)
    deployment.save(state, deployed := replace(planned, commands=commands))
    own = tuple(tuple(every[instance_name(number)]) for number in housing.slots)
    stored.begin_run(state, replace(running, commands=own), it.legend, time.time_ns())
    generation = _offer_policy(state, housing, prepared)
    live.start_all(state, deployed)
    settle(state, generation)


def _check_size(prepared: Prepared) -> None:
    if prepared.image:
        policies.packed(table.rows for table in prepared.tables)


def create(
    state: Path, housing: Housing, interfaces: Sequence[str], it: Function, prepared: Prepared
) -> None:
    _check_size(prepared)
    planned = wiring.plan(housing, it.ports, interfaces)
    stored.save(state, running := _running(housing, it, prepared))
    with staging.deploying(state, planned):
        deployment.save(state, planned)
        wiring.make(state, housing, planned, it.ports)
        _start(state, running, planned, it, prepared)
        live.wait_for_hosts(state, planned)


def deployed_for(state: Path, it: Function) -> Deployment:
    """The deployment, if this function can take its place."""
    running, deployed = stored.load(state), deployed_in(state)
    if it.ports != running.ports:
        message = f"{running.name} has {running.ports} ports, and this graph {it.ports}"
        raise InputError(message, remedy="run `vigil sblocks destroy`, and then `create`")
    for table in (t for t in it.tables if t.name in running.ruled and not t.is_given):
        remedy = "give --rules again; an empty file removes them"
        raise InputError(f"this would leave {table.name} empty", remedy=remedy)
    return deployed


def update(state: Path, it: Function, prepared: Prepared) -> bool:
    """Whether the function had to be restarted."""
    _check_size(prepared)
    before, deployed = stored.load(state), deployed_for(state, it)
    after, now = _running(before.housing, it, prepared), status(state)
    is_same = (before.proof.digest, before.signatures) == (after.proof.digest, after.signatures)
    is_refused = any(it.startswith("refused") for it in now.get("conditions", {}).values())
    if is_same and not is_refused and now["stage"] in ("up", "uncontrolled"):
        generation = _offer_policy(state, before.housing, prepared)
        proof = after.proof if after.proof.proved else before.proof
        stored.save(state, replace(after, proof=proof, commands=before.commands))
        if not deployment.pid_of(state, CONTROLLER):
            live.start_controller(state, deployed)
        elif not live.ask(state, "reload"):
            raise InputError("cannot change the rules: the controller is silent")
        settle(state, generation)
        return False
    live.flush(state, deployed)
    deployment.stop(state, before.housing.nodes)
    _start(state, after, deployed, it, prepared)
    return True
