"""A network's state folder: what it was started with, its keys and its logs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vigil.control import deployment, keys, stored
from vigil.control.launch import Proof
from vigil.control.logs import Logs, replace_policy
from vigil.control.sdnsec.routes import Keys
from vigil.control.sdnsec.topology.model import Topology
from vigil.control.state import ELSEWHERE, require_own
from vigil.validator.errors import InputError

VERSION, FILE = 1, "network.json"
How = Literal["live", "replay"]
_KEY_SIZE = 16
_WIRING = {"switches": "switches, links or ports", "hosts": "hosts"}
_BUILT_IN = _WIRING | {  # all that the switches and namespaces are made with
    "name": "its name",
    "classes": "classes, or which of them `<->` rules name",
    "link_timeout": "`failover after`",
    "log_rate": "`log rate`",
    "retention": "`keep logs`",
}


@dataclass(frozen=True)
class Network:
    """As it was last started."""

    how: How
    topology: Topology
    proofs: tuple[Proof, ...] = ()
    replaced: tuple[tuple[str, str], ...] = ()  # a switch, and the NF that ran in its place


def load(state: Path) -> Network:
    return stored.require(
        state / FILE, VERSION, Network, "network", "`vigil sdnsec up` or `replay`"
    )


def _running_path(state: Path) -> Path:
    return state / deployment.FOLDER / "topology.json"


def load_running(state: Path) -> Topology:
    """With the rules of the last `reload`."""
    return stored.load(_running_path(state), VERSION, Topology) or load(state).topology


def save_running(state: Path, topology: Topology) -> None:
    stored.save(_running_path(state), VERSION, topology)


def check_reload(running: Topology, new: Topology, path: Path) -> None:
    for name, what in _BUILT_IN.items():
        if getattr(running, name) != getattr(new, name):
            remedy = "only rules, groups, `expire` and `poll` can change while it runs"
            raise InputError(f"{path} differs from the running network in: {what}", remedy=remedy)


def switch_keys(state: Path, topology: Topology, make: bool = False) -> dict[int, Keys]:
    def key(kind: str, name: str) -> bytes:
        path = state / keys.FOLDER / f"{kind}-{name}.key"
        return (keys.ensure if make else keys.load)(path, _KEY_SIZE)

    return {it.id: Keys(key("entry", it.name), key("pvf", it.name)) for it in topology.switches}


def open_logs(state: Path, topology: Topology) -> Logs:
    return Logs(state, topology.by_name, topology.retention, [FILE], unchanged=True)


def check_fit(state: Path, topology: Topology, how: How) -> None:
    """Old logs are read with the new topology's names, so it must suit them."""
    require_own(state, FILE, "network")
    if not (state / FILE).exists():
        return
    if (before := load(state)).how != how:
        raise InputError(f"{state} is the state of a {before.how} run", remedy=ELSEWHERE)
    for name, what in _WIRING.items():
        if getattr(before.topology, name) != getattr(topology, name):
            message = f"{state} has the logs of a network with other {what}"
            raise InputError(message, remedy=ELSEWHERE)


def begin_run(state: Path, network: Network) -> None:
    check_fit(state, network.topology, network.how)
    names = network.topology.by_name
    replace_policy(state, names, FILE, lambda: stored.save(state / FILE, VERSION, network))
    switch_keys(state, network.topology, make=True)
