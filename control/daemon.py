"""What a live controller's process does for any system: it keeps the links and nodes going."""

import signal
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from vigil.control import deployment, keys, link, machines, requests
from vigil.control.box import Ask, Reply
from vigil.control.deployment import Deployment
from vigil.control.gate import EMPTY_POLICY, Refused
from vigil.control.link_sockets import AnyLink, LinkSockets
from vigil.control.logs import CONTROLLER, Entry, Logs
from vigil.toolchain.orderly import STOPS
from vigil.toolchain.values import SECOND
from vigil.validator.errors import InputError

_CHORE_PERIOD = SECOND // 10
_LONGEST_TURN = SECOND // 10  # any more is this process's own delay, and counts against no node
_LONGEST_PAUSE = 60 * SECOND  # between restarts


class Supervisor:
    """Restarts what has died: at once, and then ever more slowly."""

    def __init__(self, state: Path, deployed: Deployment, complain: Callable[[str], None]) -> None:
        self._state, self.deployed, self._complain = state, deployed, complain
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._last: dict[str, tuple[int, int]] = {}  # when it was restarted, and the next pause

    def revive(self, now: int) -> list[str]:
        """Those that it has just restarted."""
        revived = []
        for name in self.deployed.commands:
            if child := self._children.get(name):
                child.poll()
            if name == CONTROLLER or deployment.pid_of(self._state, name):
                continue
            started, pause = self._last.get(name, (0, 0))
            if now < started + pause:
                continue
            steady = now > started + 2 * _LONGEST_PAUSE
            self._last[name] = now, SECOND if steady else min(2 * pause, _LONGEST_PAUSE)
            try:
                self._children[name] = deployment.start(self._state, self.deployed, name)
                revived.append(name)
            except (InputError, OSError) as error:
                self._complain(f"cannot restart {name}: {error}")
        return revived


class Listener(Protocol):
    """A controller, as its nodes' links see it."""

    def connected(self, name: str, boot: bytes) -> None: ...

    def applied(self, name: str) -> None: ...

    def record(self, name: str, entry: Entry, /) -> None: ...


class Daemon(ABC):
    """`far_ends` has the interface that leads to each node. Nodes with no records need no logs."""

    def __init__(
        self, state: Path, deployed: Deployment, logs: Logs | None, far_ends: Mapping[str, str]
    ) -> None:
        self.supervisor = Supervisor(state, deployed, self.complain)
        self.quiet = dict.fromkeys(far_ends, 0)  # for how long each node has not been heard
        self.state, self._logs, self._nodes = state, logs, list(far_ends)
        self._offset = time.time_ns() - time.monotonic_ns()  # as in the nodes, it never jumps
        self.refusals: dict[str, str] = {}  # why a machine was last not trusted, until one is
        self.links = LinkSockets(
            {name: (end, self.link_to(name)) for name, end in far_ends.items()}
        )

    def complain(self, text: str) -> None:
        print(text, file=sys.stderr)

    def turn(self, now: int, elapsed: int, heard: list[str]) -> None:  # noqa: B027
        """At each tick. It has listened for so long since the last, and has heard those nodes."""

    @abstractmethod
    def chores(self, now: int) -> None:
        """Ten times a second. What the logs then hold is acknowledged."""

    @abstractmethod
    def answer(self, request: str) -> dict[str, Any]: ...

    def stored(self, name: str) -> link.Position | None:
        position = self._logs.position(name) if self._logs else None
        return link.Position(*position) if position else None

    def link_to(self, name: str) -> AnyLink:
        if machines.is_machine(self.state, name):
            return machines.gate_to(self.state, name, self.stored(name))
        return link.Link(keys.load(keys.link_path(self.state, name)), self.stored(name))

    def attested(self, name: str) -> None:
        """A machine has a new session, and its NF may be waiting for a policy."""
        self.links.request(name, Ask.START, EMPTY_POLICY)

    def replied(self, name: str, reply: Reply) -> None:
        if reply.refusal is not None:
            self.refused(name, reply.refusal)

    def refused(self, name: str, reason: str) -> None:
        self.refusals[name] = reason

    def now(self) -> int:
        return self._offset + time.monotonic_ns()

    def _listen(self, listener: Listener) -> None:
        for name, event in self.links.receive():
            match event:
                case link.Connected(boot):
                    self.refusals.pop(name, None)
                    if machines.is_machine(self.state, name):
                        self.attested(name)
                    listener.connected(name, boot)
                case Refused(reason):
                    self.refused(name, reason)
                case Reply():
                    self.replied(name, event)
                case link.Applied():
                    listener.applied(name)
                case link.Record(boot, number, channel, when, data):
                    listener.record(name, Entry(boot, number, channel, when, data))

    def _acknowledge(self) -> None:
        for name in self._nodes:
            if position := self.stored(name):
                self.links.acknowledge(name, position)

    def serve(self, listener: Listener, stop: threading.Event) -> None:
        server = requests.listen(deployment.socket_path(self.state))
        last = last_chores = self.now()
        while not stop.is_set():
            time.sleep(link.TICK)
            self._listen(listener)
            now, heard = self.now(), self.links.heard()
            elapsed = min(now - last, _LONGEST_TURN)
            self.turn(now, elapsed, heard)
            self.quiet = {it: 0 if it in heard else was + elapsed for it, was in self.quiet.items()}
            if now >= last_chores + _CHORE_PERIOD:
                self.chores(now)
                self._acknowledge()
                last_chores = now
            requests.serve(server, self.answer)
            last = now


def begin(state: Path, noun: str) -> tuple[Deployment, threading.Event]:
    """The deployment, and an event that a signal sets."""
    stop = threading.Event()
    for number in STOPS:
        signal.signal(number, lambda *_: stop.set())
    if (deployed := deployment.load(state)) is None:
        raise InputError(f"the {noun} in {state} is down")
    return deployed, stop


def run(main: Callable[[Path], None]) -> None:
    """Gives it the state folder, in whose `run` the process was started."""
    try:
        main(Path.cwd().parent)
    except InputError as error:
        sys.exit(f"error: {error.message}")
