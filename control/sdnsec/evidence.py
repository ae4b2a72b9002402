"""Validates all that a state folder's logs hold: reports, refusals and counts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path

from vigil.control.log_check import Check
from vigil.control.logs import CONTROLLER, Entry
from vigil.control.sdnsec import events, history, records
from vigil.control.sdnsec import state as stored
from vigil.control.sdnsec.diversions import Diversion, Diversions
from vigil.control.sdnsec.headers import legs_in
from vigil.control.sdnsec.losses import Losses
from vigil.control.sdnsec.planner import FAILOVER_LIFETIME
from vigil.control.sdnsec.routes import Route
from vigil.control.sdnsec.topology.model import Switch, Topology
from vigil.control.sdnsec.validation import Fault, Validator

_AT_ONCE = 4096  # records


@dataclass(frozen=True)
class Problem:
    """Findings that are alike. Its kind is a Fault's, a Reason's or a CountFinding's."""

    kind: str
    text: str
    switches: tuple[int, ...]  # the one that tells of it, or a link's ends with the sender first
    route: int | None = None
    skipped: tuple[int, ...] = ()


@dataclass
class Evidence:
    topology: Topology
    routes: dict[int, Route] = field(default_factory=dict)
    packets: Counter[Problem] = field(default_factory=Counter)
    first_times: dict[Problem, int] = field(default_factory=dict)
    damage: list[str] = field(default_factory=list)  # to the logs
    notes: dict[str, None] = field(default_factory=dict)
    excused: Counter[tuple[int, ...]] = field(default_factory=Counter)  # lost on a dying link
    sampled: set[int] = field(default_factory=set)
    reports: int = 0
    compared: int = 0  # routes

    def add(self, problem: Problem, time: int, packets: int = 1) -> None:
        self.packets[problem] += packets
        self.first_times.setdefault(problem, time)


_REFUSALS = {
    records.Reason.MALFORMED: "refused, for the header is malformed",
    records.Reason.BAD_MAC: "refused, for the forwarding entry is forged or another switch's",
    records.Reason.EXPIRED: "refused, for the route has expired",
    records.Reason.BAD_PORT: "refused, for the entry names no port to go on by",
    records.Reason.UNKNOWN_TREE: "refused, for no such tree comes by that link",
    records.Reason.NO_STATION: "refused, for the switch has no such host",
}


def _add_diversion(found: Evidence, it: Diversion) -> None:
    text = "packets were counted as diverted from a link that the controller never saw down"
    if it.persists:
        found.add(Problem("diverted", text, it.switches, it.route), it.time, it.packets)
    else:
        link = " -> ".join(found.topology.by_id[switch].name for switch in it.switches)
        found.notes[f"{text}: {it.packets} of route {it.route}, on {link}"] = None


def _read_controller(check: Check, found: Evidence) -> None:
    losses, ended, connected = Losses(found.topology), True, set[int]()
    diversions = Diversions()
    for time, event in history.read_events(check):
        match event:
            case events.PathIssued() | events.FailoverIssued() | events.TreeIssued():
                found.routes[event.route.id] = event.route
            case events.Sampled():
                found.sampled.add(event.route)
            case events.Silent():
                name = found.topology.by_id[event.switch].name
                found.notes[f"{name} did not answer the controller for a time"] = None
            case events.Trouble(text) | events.Stopped(text) if text:
                found.notes[text] = None
            case events.Connected(switch):
                if switch in connected:
                    found.notes[
                        f"{found.topology.by_id[switch].name} restarted, and lost its counts"
                    ] = None
                connected.add(switch)
            case events.Started():
                connected.clear()
                if not ended:
                    found.notes["a controller ended without warning"] = None
        ended = isinstance(event, events.Stopped)
        losses.take(time, event, found.routes)
        diversions.take(time, event, found.routes)
    for diversion in diversions.unexplained():
        _add_diversion(found, diversion)
    for loss in losses.all():
        it = loss.finding
        if loss.excused:
            found.excused[it.switches] += it.packets
        else:
            found.add(Problem(it.kind, it.problem, it.switches, it.route), loss.time, it.packets)
    found.compared = len(losses.compared)


class _SwitchReader:
    """Before `whole_from`, retention may have removed the routes that a switch reports."""

    def __init__(self, found: Evidence, validator: Validator, switch: Switch, whole_from: int):
        self._found, self._validator, self._switch = found, validator, switch
        self._whole_from = whole_from

    def read_boot(self, entries: Iterator[Entry]) -> None:
        reader, keyed = records.RecordReader(), None
        while some := list(islice(entries, _AT_ONCE)):
            if keyed is None:
                keyed = some[0].number > 0  # its start is no longer in the log
            times: dict[bytes, int] = {}
            quotes = []
            for entry in some:
                for event in reader.read([entry.data]):
                    match event:
                        case records.Seen():
                            quotes.append(event.quote)
                            times.setdefault(event.quote, entry.time)
                        case records.Status():
                            keyed = True  # it is first asked just after it is given its keys
                        case records.Refused() if keyed:
                            self._found.add(self._refusal(event), entry.time)
                        case records.Garbled():
                            text = "it logged what no honest switch does"
                            self._found.add(
                                Problem("garbled", text, (self._switch.id,)), entry.time
                            )
            self._validate(quotes, times)

    def _known(self, route: int | None) -> int | None:
        """A forger chooses its IDs, and must not get a finding for each."""
        return route if route in self._found.routes else None

    def _refusal(self, event: records.Refused) -> Problem:
        switch, legs = self._switch, legs_in(event.quote)
        sender = switch.ports[event.port] if event.port < switch.uplinks else None
        ends = (self._found.topology.by_name[sender].id, switch.id) if sender else (switch.id,)
        route = self._known(legs[0].id) if legs else None
        return Problem(f"refused_{event.reason.name.lower()}", _REFUSALS[event.reason], ends, route)

    def _validate(self, quotes: list[bytes], times: dict[bytes, int]) -> None:
        self._found.reports += len(quotes)
        for it in self._validator.validate(self._switch.id, quotes):
            if it.fault != Fault.UNKNOWN_ID or times[it.quote] >= self._whole_from:
                kind, route = it.fault.name.lower(), self._known(it.flow)
                problem = Problem(kind, it.problem, (it.reporter,), route, it.skipped)
                self._found.add(problem, times[it.quote])


def _vouched(check: Check, name: str, since: int) -> Iterable[Entry]:
    """No later than the checkpoint, by when the controller's log had each route that they name."""
    mark = check.checkpoints.logs.get(name) if check.checkpoints else None
    for _, index, entry in check.entries(name):
        if entry.time >= since and not (mark and index >= mark.end):
            yield entry


def examine(state: Path) -> Evidence:
    found, check = Evidence(stored.load(state).topology), Check(state)
    _read_controller(check, found)
    own = check.logs.get(CONTROLLER)
    since = own.first_time or 0 if own and own.retired else 0
    if any(log.retired for log in check.logs.values()):
        found.notes["retention has removed the oldest records"] = None
    validator = Validator(stored.switch_keys(state, found.topology), found.routes.values())
    for switch in found.topology.switches:
        reader = _SwitchReader(found, validator, switch, since and since + FAILOVER_LIFETIME)
        for _, entries in groupby(_vouched(check, switch.name, since), key=lambda it: it.boot):
            reader.read_boot(entries)
    found.damage = [f"{it.file or it.node}: {it.text}" for it in check.findings]
    return found
