"""The live controller's process. It stores alerts, delivers rules, and restarts a dead function."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from vigil.control import daemon
from vigil.control.deployment import Deployment
from vigil.control.logs import DiskFullError, Entry, Logs
from vigil.control.sblocks import firewall
from vigil.control.sblocks import state as stored
from vigil.control.sblocks.state import NODE
from vigil.toolchain.values import SECOND

FAR_END = "link"
_SILENCE = 5 * SECOND
_DRAINED = 30  # ticks that bring no record; a lost frame is sent again after 6


class _Daemon(daemon.Daemon):
    def __init__(self, state: Path, deployed: Deployment, logs: Logs) -> None:
        super().__init__(state, logs, {NODE: FAR_END})
        self._store, self._firewalls = logs, stored.load_firewalls(state)
        self._supervisor = daemon.Supervisor(state, deployed, partial(print, file=sys.stderr))
        self._unapplied: int | None = None  # messages, once there is a session
        self._quiet = self._idle = self._newest = 0
        self._closing: int | None = None  # since when
        self._stage, self._disk_error = "up", ""

    def _deliver(self) -> None:
        if self._unapplied is not None:
            for element, rows in self._firewalls.rules:
                for message in firewall.messages(element, rows):
                    self.links.send(NODE, message)
                    self._unapplied += 1

    def connected(self, name: str, boot: bytes) -> None:
        self._unapplied = 0
        self._deliver()

    def applied(self, name: str) -> None:
        self._unapplied = (self._unapplied or 1) - 1

    def record(self, name: str, entry: Entry, /) -> None:
        self._store.append(name, entry)
        self._idle, self._newest = 0, entry.time

    def turn(self, now: int, elapsed: int) -> None:
        is_heard = bool(self.links.heard())
        self._quiet = 0 if is_heard else self._quiet + elapsed
        self._idle += is_heard and self._unapplied is not None

    def chores(self, now: int) -> None:
        try:
            self._store.sync()
            self._disk_error = ""
        except DiskFullError as error:
            self._disk_error = error.message
        if self._closing is None:
            self._supervisor.revive(now)
        elif self._newest > self._closing or self._idle > _DRAINED or self._quiet > _SILENCE:
            self._stage = "flushing" if self._disk_error else "closed"

    def answer(self, request: str) -> dict[str, Any]:
        if request == "reload":
            self._firewalls = stored.load_firewalls(self.state)
            self._deliver()
        elif request == "close" and self._closing is None:
            self._stage, self._closing, self._idle = "flushing", self.now(), 0
        loading = "running" if self._unapplied == 0 else "loading"
        return {
            "stage": self._stage,
            "condition": "silent" if self._quiet > _SILENCE else loading,
            "generation": self._firewalls.generation,
            "disk_error": self._disk_error,
        }


def main(state: Path) -> None:
    deployed, stop = daemon.begin(state, "function")
    with stored.open_logs(state) as logs:
        (it := _Daemon(state, deployed, logs)).serve(it, stop)


if __name__ == "__main__":
    daemon.run(main)
