"""Brings a network up in namespaces, asks its controller, and takes it down."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from vigil.control import deployment, live, namespaces, staging
from vigil.control.deployment import FULL_MTU, HOST_END, LINK, Deployment
from vigil.control.launch import Launch, not_proved
from vigil.control.live import Status
from vigil.control.logs import CONTROLLER
from vigil.control.namespaces import End
from vigil.control.sdnsec import daemon
from vigil.control.sdnsec import state as stored
from vigil.control.sdnsec.state import Network
from vigil.control.sdnsec.topology.model import Switch, Topology
from vigil.control.system import System
from vigil.validator.errors import InputError

SYSTEM = System("sdnsec", "network", stored.load)


def _interface(switch: Switch, other: str) -> str:
    return f"port{switch.ports.index(other)}"


def plan(topology: Topology) -> Deployment:
    """Its namespaces, if they are free. It has no commands yet."""
    homes = {name: f"{topology.name}.switch.{name}" for name in topology.by_name}
    homes[CONTROLLER] = f"{topology.name}.{CONTROLLER}"
    hosts = {host.name: f"{topology.name}.{host.name}" for host in topology.hosts}
    staging.require_free(planned := Deployment(homes, {}, hosts, {}, []), "network")
    return planned


def _commands(
    state: Path, topology: Topology, launches: Mapping[str, Launch]
) -> dict[str, list[str]]:
    commands = {}
    for switch in topology.switches:
        name, ports = switch.name, [_interface(switch, other) for other in switch.ports]
        commands[name] = staging.process_command(
            state, name, launches[name], ports, topology.log_rate
        )
    return commands | {CONTROLLER: staging.module_command(daemon.__name__)}


def _wires(topology: Topology, planned: Deployment) -> Iterator[tuple[End, End]]:
    def end(switch: Switch, other: str) -> End:
        return End(planned.homes[switch.name], _interface(switch, other), FULL_MTU)

    for a, b in topology.links:
        yield end(a, b.name), end(b, a.name)
    for host in topology.hosts:
        yield end(topology.by_id[host.switch], host.name), End(planned.hosts[host.name], HOST_END)
    for switch in topology.switches:
        far = End(planned.homes[CONTROLLER], daemon.far_end(switch))
        yield End(planned.homes[switch.name], LINK), far


def _address_hosts(topology: Topology, planned: Deployment) -> None:
    for host in topology.hosts:
        lines = [f"link set dev {HOST_END} address {host.mac.hex(':')}"]
        if host.address:
            lines.append(f"address add {host.address} dev {HOST_END}")
        namespaces.ip(planned.hosts[host.name], *lines)


def _hindrance(status: Status) -> str:
    silent = [name for name, it in status["switches"].items() if it["condition"] == "silent"]
    return str(status["disk_error"] or (silent and f"{silent[0]} is silent") or "")


def _settle(state: Path, what: str) -> Status:
    return live.wait_for(state, what, lambda status: status["ready"] or status["disk_error"])


def up(state: Path, network: Network, launches: Mapping[str, Launch]) -> None:
    """The state folder must be claimed, and hold no deployment."""
    planned = plan(topology := network.topology)
    stored.begin_run(state, network)
    with staging.deploying(state, planned):
        planned = replace(planned, commands=_commands(state, topology, launches))
        deployment.save(state, planned)
        deployment.make(state, planned, list(_wires(topology, planned)))
        _address_hosts(topology, planned)
        live.start_all(state, planned)
        if reason := _hindrance(_settle(state, "give out keys and paths")):
            raise InputError(f"the network did not start: {reason}")
        live.wait_for_hosts(state, planned)


def resume(state: Path, topology: Topology, path: Path, unproved: bool, has_switch: bool) -> bool:
    """Starts a new controller for switches that have lost theirs. False if none are left."""
    if not (deployed := SYSTEM.orphaned(state)):
        return False
    running = stored.load(state)
    stored.check_reload(running.topology, topology, path)
    SYSTEM.check_resumable(running.proofs, unproved, has_switch)
    stored.save_running(state, topology)
    live.start_controller(state, deployed)
    _settle(state, "resume")
    return True


def status(state: Path) -> Status:
    network = stored.load(state)
    found = live.status(state, deployment.load(state))
    found.pop("error", None)
    found |= {"format": 1, "network": network.topology.name, "replaced": dict(network.replaced)}
    found["unproved"] = not_proved(network.proofs)
    found["ports"] = {switch.name: switch.ports for switch in network.topology.switches}
    whole = found["stage"] == "up" and not _hindrance(found) and not found["dead_links"]
    return found | {"healthy": whole and all(found["pids"].values())}


def reload(state: Path, topology: Topology, path: Path) -> Status:
    """Returns once every ingress switch that answers uses the new paths."""
    if (before := status(state))["stage"] != "up":
        raise SYSTEM.uncontrolled(state)
    if before["disk_error"]:
        raise InputError(f"cannot reload: {before['disk_error']}")
    stored.check_reload(stored.load(state).topology, topology, path)
    stored.save_running(state, topology)
    if error := (live.ask(state, "reload") or {"error": "the controller is silent"})["error"]:
        raise InputError(f"cannot reload: {error}")
    if (after := _settle(state, "change the paths"))["disk_error"]:
        raise InputError(f"the new paths have to wait: {after['disk_error']}")
    return after


def survey(state: Path) -> list[str]:
    """Has a running controller bring the logs up to date. It gives what stood in the way."""
    if not deployment.load(state):
        return []
    if not live.ask(state, "survey"):
        return ["the controller is not running, so the switches' latest records are not here"]
    live.wait_for(state, "poll the switches", lambda now: not now["surveying"] or now["disk_error"])
    reason = _hindrance(after) if (after := live.ask(state, "sync")) else "the controller stopped"
    return [f"the latest records may be missing: {reason}"] if reason else []
