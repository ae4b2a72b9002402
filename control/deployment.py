"""Where a live system's parts run: how they are made, started, and taken apart again."""

import shutil
import subprocess
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vigil.control import namespaces, processes, stored
from vigil.control.logs import CONTROLLER
from vigil.control.namespaces import End

VERSION, FOLDER, OUTPUT = 1, "run", "output"
LINK, HOST_END = "vigil-link", "eth0"
FULL_MTU = 9202  # with an Ethernet header, the longest frame that an NF takes


@dataclass(frozen=True)
class Deployment:
    """It is saved before anything is made, so that `down` can undo any part of it."""

    homes: dict[str, str]  # each process's namespace
    commands: dict[str, list[str]]
    hosts: dict[str, str]  # the namespace of each host, or outside each gateway
    borrowed: dict[str, str]  # an existing interface, by the process that gets it, or PROCESS/PORT
    were_up: list[str]  # of those interfaces

    @property
    def namespaces(self) -> list[str]:
        return [*self.homes.values(), *self.hosts.values()]

    def home_of(self, borrower: str) -> str:
        return self.homes[borrower.partition("/")[0]]


def _file(state: Path) -> Path:
    return state / FOLDER / "deployment.json"


def socket_path(state: Path, name: str = CONTROLLER) -> Path:
    return state / FOLDER / f"{name}.sock"


def lock_path(state: Path, name: str) -> Path:
    return state / FOLDER / f"{name}.lock"


def output_path(state: Path, name: str) -> Path:
    return state / OUTPUT / f"{name}.txt"


def _owner(state: Path) -> str:
    """It follows the folder if that is renamed, and is not copied with it."""
    return f"vigil-{state.stat().st_dev}-{state.stat().st_ino}"


def load(state: Path) -> Deployment | None:
    return stored.load(_file(state), VERSION, Deployment)


def save(state: Path, deployment: Deployment) -> None:
    stored.save(_file(state), VERSION, deployment)


def is_whole(state: Path, deployment: Deployment) -> bool:
    return all(namespaces.is_owned(name, _owner(state)) for name in deployment.namespaces)


def start(state: Path, deployment: Deployment, name: str) -> subprocess.Popen[bytes]:
    command, home = deployment.commands[name], deployment.homes[name]
    return processes.start(lock_path(state, name), command, home, output_path(state, name))


def pid_of(state: Path, name: str) -> int | None:
    return processes.holder(lock_path(state, name))


def make(state: Path, deployment: Deployment, wires: Sequence[tuple[End, End]]) -> None:
    """Its namespaces and wires. A borrowed interface is left down."""
    for name in deployment.namespaces:
        namespaces.create(name, _owner(state), quiet=name in deployment.homes.values())
    namespaces.wire(*wires)
    for host in deployment.hosts.values():
        namespaces.finish_checksums(End(host, HOST_END))
        if namespaces.has_ipv6():
            namespaces.ip(host, f"link set dev {HOST_END} addrgenmode none")
    ends = [end for pair in wires for end in pair]
    for name in deployment.namespaces:
        namespaces.ip(
            name, *(f"link set dev {end.name} up" for end in ends if end.namespace == name)
        )
    for name, interface in deployment.borrowed.items():
        namespaces.ip(None, f"link set dev {interface} netns {deployment.home_of(name)}")


def folder_of(state: Path, name: str) -> Path:
    return state / FOLDER / name


def stop(state: Path, names: Iterable[str]) -> None:
    processes.stop([lock_path(state, CONTROLLER)])  # first, or it would restart the others
    processes.stop(lock_path(state, name) for name in names)


def remove(state: Path, deployment: Deployment) -> None:
    """Undoes whatever part of it exists."""
    stop(state, deployment.homes)
    owned = [name for name in deployment.namespaces if namespaces.is_owned(name, _owner(state))]
    for user, interface in deployment.borrowed.items():
        if (home := deployment.home_of(user)) in owned and interface in namespaces.interfaces(home):
            up = " up" * (interface in deployment.were_up)
            namespaces.ip(home, f"link set dev {interface} netns {threading.get_native_id()}{up}")
    for name in owned:
        namespaces.delete(name)
    shutil.rmtree(state / FOLDER)
