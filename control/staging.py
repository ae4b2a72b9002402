"""Prepares a deployment: checks what it will take, and lays out each process's command."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vigil.control import deployment, files, keys, machines, namespaces
from vigil.control.deployment import LINK, Deployment
from vigil.control.launch import Launch
from vigil.validator.errors import InputError, Location


def is_up(interface: str, where: Location | None = None) -> bool:
    """Refuses one that cannot be borrowed."""
    if not (it := namespaces.interfaces(None).get(interface)) or it["link_type"] != "ether":
        message = f"there is no Ethernet interface {interface}"
        raise InputError(message, where, "`ip link` lists them")
    if "master" in it or any(address["scope"] == "global" for address in it["addr_info"]):
        message = f"{interface} is in use: it has an address, or is part of a bridge or bond"
        raise InputError(message, where, "name an interface that nothing else needs")
    return "UP" in it["flags"]


def require_free(planned: Deployment, noun: str, naming: str = "") -> None:
    """By default, the noun is also the statement that names such a system."""
    naming = naming or f"{noun} NAME"
    for name in filter(namespaces.exists, planned.namespaces):
        remedy = f"take that {noun} down, or give this one another name with `{naming}`"
        raise InputError(f"the network namespace {name} exists already", remedy=remedy)


def module_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", module]


def process_command(
    state: Path, name: str, launch: Launch, ports: Iterable[str], link_rate: int | None
) -> list[str]:
    """Copies a program and its tables, so that a restart runs the same, whatever else changes."""
    folder = deployment.folder_of(state, name)
    arguments = [*launch.arguments(folder), "--iface", *ports]
    if link_rate:
        keys.ensure(key := keys.link_path(state, name))
        arguments += "--link", LINK, "--link-key", str(key.absolute())
        arguments += "--link-rate", str(link_rate)
    (folder / ".bin").mkdir()
    return [str(shutil.copy(launch.program, folder.absolute() / ".bin")), *arguments]


def machine_command(
    state: Path, name: str, image: machines.Image, ports: Iterable[str], memory: int
) -> list[str]:
    booting = module_command("vigil.control.nfos_node")
    return [*booting, *machines.install(state, name, image, memory), LINK, *ports]


@contextmanager
def deploying(state: Path, planned: Deployment) -> Iterator[None]:
    """After a failure, nothing of it is left."""
    shutil.rmtree(state / deployment.FOLDER, ignore_errors=True)
    files.make_folder(state / deployment.FOLDER)
    try:
        files.make_folder(state / deployment.OUTPUT)
        yield
    except BaseException:
        deployment.remove(state, planned)
        raise
