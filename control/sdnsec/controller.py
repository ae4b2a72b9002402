"""SDNsec's controller. It has no clock and no socket, so it serves live and in replay alike."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from vigil.control.logs import DiskFullError, Entry, Logs
from vigil.control.sdnsec import events, messages, records
from vigil.control.sdnsec.book import Book
from vigil.control.sdnsec.counting import Counting
from vigil.control.sdnsec.history import Legacy
from vigil.control.sdnsec.links import Links
from vigil.control.sdnsec.planner import Planner
from vigil.control.sdnsec.routes import FailoverPath, FlowPath, Keys, Tree
from vigil.control.sdnsec.shared import Session, Shared
from vigil.control.sdnsec.throttle import Throttle
from vigil.control.sdnsec.topology.model import Topology
from vigil.toolchain.values import SECOND

# Between looks over all the routes. It grows with them, so looking takes a fixed share of time.
_LOOK_PERIOD, _LOOK_AT_ROUTE = SECOND // 20, SECOND // 20_000


class Controller:
    """Tell it what happens, and call `tick`, which alone sends. Acknowledge `logs.position`.

    If it is not `live`, no crash can leave switches behind, and their links have no limit.
    """

    def __init__(
        self,
        topology: Topology,
        keys: Mapping[int, Keys],
        legacy: Legacy,
        logs: Logs,
        send: Callable[[str, bytes], object],
        now: int,
        live: bool,
    ) -> None:
        self._logs, self._send, self._live = logs, send, live
        sessions = {switch: Session() for switch in topology.by_id}
        self._it = it = Shared(topology, keys, sessions, self.say, now)
        self._book, self._links = Book(it, legacy.last_id, legacy.issued), Links(it)
        self._planner = Planner(it, self._book)
        self._counting = Counting(it, self._book, self._planner, self._links)
        self._readers: dict[int, records.RecordReader] = {}
        self._throttles: dict[int, Throttle] = {}
        self._seen = {switch: Counter[str]() for switch in sessions}
        self._looked, self._surveyed = 0, -1
        self.disk_error = ""
        self.say(events.Started())

    def say(self, event: events.Event) -> None:
        self._logs.note(self._it.now, events.FORMAT.build(event))

    def connected(self, name: str, boot: bytes) -> None:
        """A new session. The keys come last, for the switch forwards as soon as it has them."""
        it, switch = self._it, self._it.topology.by_name[name].id
        self._seen[switch]["restarts"] += it.sessions[switch].boot not in (None, boot)
        it.sessions[switch] = Session(boot)
        self._readers[switch] = records.RecordReader()
        self._throttles[switch] = Throttle(it, self._book, switch)
        self.say(events.Connected(switch, boot))
        self._book.welcome(switch)
        it.post(switch, messages.set_keys(it.keys[switch]))
        self._links.welcome(switch)

    def applied(self, name: str) -> None:
        self._it.sessions[self._it.topology.by_name[name].id].applied += 1

    def record(self, name: str, entry: Entry) -> None:
        switch = self._it.topology.by_name[name].id
        if not self._logs.append(name, entry):
            return
        for event in self._readers[switch].read([entry.data]):
            match event:
                case records.Seen():
                    self._seen[switch]["reports"] += 1
                    if self._live:
                        self._throttles[switch].take(event.quote)
                case records.Asked():
                    self._planner.ask(switch, event.flow)
                case records.Refused():
                    self._seen[switch]["refusals"] += 1
                case records.Counts():
                    self._counting.take(switch, event)
                case records.Status():
                    self._throttles[switch].caught_up(self._links.take(switch, event.alive))

    def reload(self, topology: Topology) -> None:
        """It must have the same switches, with the same settings and tables."""
        self._it.topology = topology
        self.say(events.Reloaded())
        self._planner.reload()

    def survey(self) -> None:
        """Brings the logs up to date. `surveying` says when they are."""
        self._surveyed = self._it.patience
        self._counting.survey()

    @property
    def surveying(self) -> bool:
        awaited = self._it.sessions.keys() - self._links.silent
        caught_up = all(self._links.has_answered(switch, self._surveyed) for switch in awaited)
        return self._counting.surveying or not caught_up

    @property
    def busy(self) -> bool:
        """Whether another tick has routes to plan."""
        return self._planner.busy and self._links.known and not self.disk_error

    def tick(self, now: int, elapsed: int) -> None:
        """It has listened for so long since the last."""
        it = self._it
        it.now, it.patience = now, it.patience + elapsed
        if self._links.advance():
            self._planner.take_links(self._links.dead, self._links.silent)
        if it.patience >= self._looked + _LOOK_PERIOD + _LOOK_AT_ROUTE * len(self._book.issues):
            self._looked = it.patience
            self._planner.look_over()
            self._counting.look_over()
            self._book.end_expired()
        if self.busy:
            self._planner.advance()
        self._book.start_prepared(self._links.silent, self._store)
        for switch, session in it.sessions.items():
            outbox, session.outbox = session.outbox, []
            for message in outbox:
                self._send(it.topology.by_id[switch].name, message)

    def _store(self) -> bool:
        return not self._live or (not self.disk_error and self.sync())

    def sync(self) -> bool:
        """Makes the logs durable, or sets `disk_error`."""
        try:
            self._logs.sync()
            self.disk_error = ""
        except DiskFullError as error:
            if not self.disk_error:
                self.say(events.Trouble(error.message))
            self.disk_error = error.message
        return not self.disk_error

    def status(self) -> dict[str, Any]:
        """Its counts are since this controller started."""
        by_id, silent = self._it.topology.by_id, self._links.silent
        kinds = Counter(type(issue.route) for issue in self._book.newest.values())

        def condition(switch: int) -> str:
            connected = self._it.sessions[switch].boot is not None
            return "silent" if switch in silent else "running" if connected else "starting"

        return {
            "ready": self._links.known and not self._planner.busy and self._book.settled,
            "surveying": self.surveying,
            "disk_error": self.disk_error,
            "dead_links": [[by_id[a].name, by_id[b].name] for a, b in sorted(self._links.dead)],
            "paths": kinds[FlowPath],
            "trees": kinds[Tree],
            "failover_paths": kinds[FailoverPath],
            **self._planner.counts,
            "switches": {
                by_id[switch].name: {"condition": condition(switch)}
                | {what: seen[what] for what in ("restarts", "reports", "refusals")}
                for switch, seen in self._seen.items()
            },
        }
