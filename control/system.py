"""What the commands of every live system have in common, under that system's own names."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vigil.control import deployment
from vigil.control.deployment import HOST_END, Deployment
from vigil.control.launch import Proof
from vigil.control.live import Status
from vigil.control.logs import CONTROLLER
from vigil.control.output import show
from vigil.control.state import claimed
from vigil.toolchain.orderly import orderly
from vigil.validator.errors import InputError


@dataclass(frozen=True)
class System:
    command: str  # after `vigil`
    noun: str
    load: Callable[[Path], object]  # it refuses a state folder that holds no such system
    resume: str = "up"
    end: str = "down"

    def _words(self, subcommand: str) -> str:
        return f"`vigil {self.command} {subcommand}`"

    def require_root(self, subcommand: str) -> None:
        if os.geteuid() != 0:
            message = f"{self._words(subcommand)} needs root, for its namespaces"
            raise InputError(
                message, remedy=f"use sudo; {self._words('replay')} needs no privileges"
            )

    @contextmanager
    def working(self, state: Path, subcommand: str) -> Iterator[None]:
        """For a command on one that has been started. It may be down, or its files damaged."""
        self.require_root(subcommand)
        if not (state / deployment.FOLDER).is_dir():
            self.load(state)
        with orderly(), claimed(state):
            yield

    def uncontrolled(self, state: Path) -> InputError:
        remedy = f"run {self._words(self.resume)}"
        return InputError(f"the {self.noun} in {state} has no controller", remedy=remedy)

    def orphaned(self, state: Path) -> Deployment | None:
        """The deployment, if it has lost its controller. One with no process left is removed."""
        if not (deployed := deployment.load(state)):
            return None
        remedy = f"run {self._words(self.end)} first"
        if deployment.pid_of(state, CONTROLLER):
            raise InputError(f"the {self.noun} in {state} is up", remedy=remedy)
        if not any(deployment.pid_of(state, name) for name in deployed.commands):
            deployment.remove(state, deployed)
            return None
        if not deployment.is_whole(state, deployed):
            raise InputError(f"some of this {self.noun}'s namespaces are gone", remedy=remedy)
        return deployed

    def check_resumable(
        self, running: Iterable[Proof], unproved: bool, new_switch: bool = False
    ) -> None:
        if not unproved and not all(proof.proved for proof in running):
            remedy = f"add --unproved, or run {self._words(self.end)} first"
            raise InputError("the nodes that are running are not proved", remedy=remedy)
        if new_switch:
            remedy = f"leave out --switch to resume, or run {self._words(self.end)} first"
            raise InputError("a switch that is running cannot be replaced", remedy=remedy)

    def stage(self, found: Status) -> str:
        resuming, ending = self._words(self.resume), f"`{self.end}`"
        return {
            "up": "is up",
            "down": "is down",
            "uncontrolled": f"has no controller; {resuming} resumes it, and {ending} ends it",
        }.get(found["stage"], f"is going down; {self._words(self.end)} finishes that")


def show_status(
    state: Path,
    look: Callable[[Path], Status],
    describe: Callable[[Status], Iterator[str]],
    as_json: bool,
) -> int:
    """It gives the exit code."""
    with orderly():
        found = look(state)
    show(found, describe(found), as_json)
    return 0 if found["healthy"] else 1


def process_line(found: Status, name: str, condition: str | None, *notes: str) -> str:
    pid, width = found["pids"][name], max(map(len, found["pids"])) + 2
    words = [condition or "running", f"pid {pid}"] if pid else ["dead"]
    return f"  {name:<{width}}{', '.join(filter(None, [*words, *notes]))}"


def describe_hosts(found: Status, kind: str = "host") -> Iterator[str]:
    for name, host in found.get("hosts", {}).items():
        yield f"{kind} {name}: {HOST_END} in the namespace {host}"


def describe_unproved(found: Status) -> Iterator[str]:
    if found["unproved"] and found["stage"] != "down":
        yield f"not proved: {', '.join(found['unproved'])}"
