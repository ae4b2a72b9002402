"""The live controller's process. It stores alerts, delivers the policy, moves state, and restarts
what has died."""

from collections import deque
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from vigil.control import daemon, deployment, keys, machines
from vigil.control.box import Ask, BoxLink, Reply
from vigil.control.deployment import Deployment
from vigil.control.link_sockets import AnyLink
from vigil.control.logs import DiskFullError, Entry, Logs
from vigil.control.sblocks import jobs, policies
from vigil.control.sblocks import state as stored
from vigil.control.sblocks.moving import Mover
from vigil.control.sblocks.nodes import FailedError, Node, Task
from vigil.control.sblocks.state import SWITCH, Housing, instance_name
from vigil.toolchain.values import SECOND
from vigil.validator.errors import InputError

_SILENCE, _BOOT = 10 * SECOND, 300 * SECOND
_DRAINED = 30  # ticks that bring no record; a lost frame is sent again after 6
_MOST_TURNS = 12000  # for which a job waits for its instances: two minutes


class _Daemon(daemon.Daemon):
    def __init__(self, state: Path, housing: Housing, deployed: Deployment, logs: Logs) -> None:
        super().__init__(state, deployed, logs, {name: name for name in housing.nodes})
        self._store, self._nodes_by_name = logs, {it: Node(it, self.links) for it in housing.nodes}
        self._instances = {n: self._nodes_by_name[instance_name(n)] for n in housing.slots}
        self._switch = self._nodes_by_name.get(SWITCH, Node(SWITCH, self.links, is_ready=True))
        save = partial(stored.save_sharing, state)
        self._mover = Mover(stored.load_sharing(state), save, self._switch, self._instances)
        self._policy = policies.load(state)
        self._follow(deployed)
        self._providing: dict[str, Task[None]] = {}
        self._work, self._jobs, self._must_reload = self._run(), deque[str](), False
        self._idle, self._newest = dict(self.quiet), dict(self.quiet)
        self._closing: int | None = None  # since when
        self._stage, self._disk_error = "up", ""

    def _follow(self, deployed: Deployment) -> None:
        self.supervisor.deployed = deployed
        self._running = [
            it for name, it in self._nodes_by_name.items() if name in deployed.commands
        ]

    def link_to(self, name: str) -> AnyLink:
        if name == SWITCH or machines.is_machine(self.state, name):
            return super().link_to(name)
        return BoxLink(keys.load(keys.link_path(self.state, name)), self.stored(name))

    def attested(self, name: str) -> None:
        """Its policy follows, as for any instance."""

    def _make_ready(self, number: int, node: Node) -> Task[None]:
        session = node.session
        try:
            yield from policies.provide(self.state, node, self._policy, self._instances.values())
            yield from self._mover.catch_up(number)
            node.is_ready = True
        except (FailedError, OSError) as error:
            node.trouble = str(error) if node.session == session else node.trouble

    def _provide(self, node: Node) -> None:
        for number in (n for n, it in self._instances.items() if it is node and it.is_connected):
            if earlier := self._providing.get(node.name):
                earlier.close()
            node.is_ready, node.trouble = False, ""
            self._providing[node.name] = self._make_ready(number, node)

    def connected(self, name: str, boot: bytes) -> None:
        self._nodes_by_name[name].connect()
        self._provide(self._nodes_by_name[name])

    def applied(self, name: str) -> None:
        node = self._nodes_by_name[name]
        node.unapplied = max(node.unapplied - 1, 0)

    def replied(self, name: str, reply: Reply) -> None:
        self._nodes_by_name[name].reply = reply

    def record(self, name: str, entry: Entry, /) -> None:
        self._store.append(name, entry)
        self._idle[name], self._newest[name] = 0, entry.time

    def _ready(self, *numbers: int) -> Task[None]:
        nodes = [self._instances[number] for number in numbers]
        for _ in range(_MOST_TURNS):
            if all(node.is_ready for node in nodes) or any(node.trouble for node in nodes):
                break
            yield
        for node in (node for node in nodes if not node.is_ready):
            raise FailedError(node.trouble or f"{node.name} is not running")

    def _do(self, job: jobs.Job) -> Task[jobs.Outcome]:
        yield from self._ready(job.instance, job.target or job.instance)
        if job.kind == jobs.MOVE:
            report = yield from self._mover.move(job.instance, job.target, job.lanes)
            return jobs.Outcome(report=report)
        ask = Ask.READ if job.kind == jobs.READ else Ask.EDIT
        return jobs.Outcome(data=(yield from self._instances[job.instance].ask(ask, job.data)))

    def _reload(self) -> None:
        before, self._policy = self._policy, policies.load(self.state)
        if deployed := deployment.load(self.state):
            self._follow(deployed)
        for node in (
            self._instances.values() if self._policy.generation != before.generation else ()
        ):
            self._provide(node)
        self._must_reload = False

    def _run(self) -> Task[None]:
        """One thing at a time."""
        while True:
            if self._mover.sharing.move:
                yield from self._mover.conclude()
            elif not self._switch.is_ready:
                yield from self._mover.steer()
            elif self._must_reload:
                self._reload()
            elif self._jobs and (job := jobs.take(self.state, name := self._jobs.popleft())):
                try:
                    outcome = yield from self._do(job)
                except (FailedError, InputError, OSError) as error:
                    outcome = jobs.Outcome(str(error))
                jobs.finish(self.state, name, outcome)
            yield

    def turn(self, now: int, elapsed: int, heard: list[str]) -> None:
        for name, node in self._nodes_by_name.items():
            was_silent = self.quiet[name] > _SILENCE
            if was_silent and name not in heard and not node.is_lost:
                node.lose()
            elif was_silent and name in heard and node.is_lost:
                self.connected(name, b"")  # its session has lasted
            self._idle[name] += node.is_connected and name in heard
        self._providing = {name: it for name, it in self._providing.items() if next(it, 1) is None}
        try:
            next(self._work)
        except (InputError, OSError) as error:  # the disk; any move is then concluded
            self.complain(f"cannot go on with a job: {error}")
            self._work = self._run()

    def _logging(self) -> list[str]:
        """The nodes that may hold records yet."""
        alive = (it.name for it in self._running if not it.is_lost)
        return [name for name in alive if self._idle[name] <= _DRAINED]

    def _forget_plain_policy(self) -> None:
        policy, names = self._policy, [it.name for it in self._running if it is not self._switch]
        sealed = (policies.sealed_path(self.state, it, policy.generation).exists() for it in names)
        if policy.tables is not None and all(sealed):
            self._policy = replace(policy, tables=None)
            policies.forget(self.state, policy.generation)

    def chores(self, now: int) -> None:
        try:
            self._store.sync()
            self._disk_error = ""
        except DiskFullError as error:
            self._disk_error = error.message
        for node in self._nodes_by_name.values():
            if not deployment.pid_of(self.state, node.name):
                if node not in self._running or node.has_run:
                    self.quiet[node.name] = 0
                node.has_run = False
                if not node.is_lost:
                    node.lose()
        self._forget_plain_policy()
        if self._closing is None:
            self.supervisor.revive(now)
        elif all(self._newest[name] > self._closing for name in self._logging()):
            self._stage = "flushing" if self._disk_error else "closed"

    def _condition(self, node: Node) -> str:
        if reason := self.refusals.get(node.name):
            return f"refused: {reason}"
        if node.trouble:
            return f"stuck: {node.trouble}"
        if node.is_ready:
            return "running"
        is_booting = machines.is_machine(self.state, node.name) and not node.has_run
        return (
            "silent" if self.quiet[node.name] > (_BOOT if is_booting else _SILENCE) else "loading"
        )

    def answer(self, request: str) -> dict[str, Any]:
        if request == "reload":
            self._must_reload = True
        elif request.startswith("job "):
            self._jobs.append(request.removeprefix("job "))
        elif request == "close" and self._closing is None:
            self._stage, self._closing = "flushing", self.now()
            self._idle = dict.fromkeys(self._idle, 0)
        owners = self._mover.sharing.owners
        return {
            "stage": self._stage,
            "conditions": {node.name: self._condition(node) for node in self._running},
            "lanes": {
                node.name: owners.count(n)
                for n, node in self._instances.items()
                if node in self._running
            },
            "logging": self._logging(),
            "is_busy": bool(self._must_reload or self._mover.sharing.move),
            "generation": self._policy.generation,
            "disk_error": self._disk_error,
        }


def main(state: Path) -> None:
    deployed, stop = daemon.begin(state, "function")
    with stored.open_logs(state, housing := stored.load(state).housing) as logs:
        (it := _Daemon(state, housing, deployed, logs)).serve(it, stop)


if __name__ == "__main__":
    daemon.run(main)
