"""Which records raise an alert under the policy, what each means, and floods gathered into one."""

from dataclasses import asdict, dataclass, field

from vigil.control.auditbox import events
from vigil.control.auditbox.audit import frames
from vigil.control.auditbox.audit.evidence import Data, Evidence, Seen, Sighting
from vigil.control.auditbox.chain import SECOND
from vigil.control.auditbox.records import Kind, Overflow

_PAUSE = 60 * SECOND  # that ends a group
_MOST_GROUPS, _EXAMPLES = 1000, 3
UNAUTHENTIC = (Kind.TOO_SHORT, Kind.UNKNOWN_EPOCH, Kind.BAD_TAG)

MEANINGS = {
    "too_short": "A frame too short to hold a trailer was injected, or cut short. It was dropped.",
    "unknown_epoch": "A frame named a key that the node does not hold: it was injected, changed, "
    "or replayed from an old epoch. It was dropped.",
    "bad_tag": "A frame's tag was wrong: it was changed on the fabric, or injected. "
    "It was dropped.",
    "misrouted": "The fabric gave a genuine frame to another node than the policy's next. "
    "It was dropped.",
    "no_link": "A genuine frame came from a node that has no edge to this one. It was dropped.",
    "late": "A genuine frame was replayed, or came after a later one of its flow. It was dropped.",
    "gap": "Earlier frames of a flow were lost or overtaken. This one was accepted.",
    "no_room": "A genuine frame began a flow while the node's table was full. It was dropped.",
    "overflow": "Violations came faster than the node could log them, so they were only counted.",
    "samples_lost": "Samples came faster than the node could log them, so some trails have holes.",
    "missing": "A node sent frames that the next one never accepted: the fabric lost, changed or "
    "diverted them.",
    "node_silent": "The node stopped answering the controller: it is down, or cut off.",
    "node_restarted": "The node restarted, and lost its state and any records not yet stored.",
    "disk_full": "The controller could not write the logs. Nodes kept what they had room for.",
    "trouble": "The controller reported a problem.",
    "unclean_stop": "The controller started again with no record of a stop: it was killed, or its "
    "host went down.",
    "unknown_record": "The log holds a record of a kind that this release cannot read.",
}


@dataclass(frozen=True)
class Subject:
    """What the records of one group have in common."""

    kind: str
    node: str
    edge: tuple[str, str] | None = None
    detail: str = ""
    quiet: bool = False


@dataclass
class _Group:
    subject: Subject
    log: str
    first: int
    last: int
    count: int = 0
    examples: list[Sighting] = field(default_factory=list)


class Alerts:
    """Give it all that `Evidence.read` yields."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._running = evidence, False
        self._groups: list[_Group] = []
        self._latest: dict[Subject, _Group] = {}
        edges = evidence.chain.edges
        self._known = {(edge.source, edge.target) for edge in edges}
        self._raising = {(edge.source, edge.target) for edge in edges if edge.action == "alert"}

    def subject_of(self, violation: Sighting) -> Subject:
        kind, trailer, names = violation.event.kind, violation.trailer, self._evidence.names
        pair = (names.get(trailer.source, ""), names.get(trailer.target, "")) if trailer else None
        named = (
            pair in self._known and pair and (pair[1] == violation.node or kind is Kind.MISROUTED)
        )
        edge = pair if named and kind is not Kind.NO_LINK else None
        quiet = edge is not None and edge not in self._raising and kind is not Kind.GAP
        return Subject(kind.name.lower(), violation.node, edge, quiet=quiet)

    def _subjects(self, seen: Seen) -> list[tuple[Subject, int]]:
        match seen.record:
            case None:
                return [(Subject("unknown_record", seen.node), 1)]
            case Overflow(violations, samples):
                lost = Subject("samples_lost", seen.node, quiet=True)
                return [(Subject("overflow", seen.node), violations), (lost, samples)]
            case events.Missing(source, target, sent, accepted):
                return [(Subject("missing", target, (source, target)), sent - accepted)]
            case events.NodeSilent(node) | events.NodeRestarted(node):
                return [(Subject(events.name_of(seen.record), node), 1)]
            case events.DiskFull(text) | events.Trouble(text):
                crowded = len(self._groups) >= _MOST_GROUPS
                kind = events.name_of(seen.record)
                return [(Subject(kind, seen.node, detail="" if crowded else text), 1)]
            case events.Started() | events.Stopped():
                was_running, self._running = self._running, isinstance(seen.record, events.Started)
                unclean = was_running and self._running
                return [(Subject("unclean_stop", seen.node, quiet=True), int(unclean))]
        return []

    def add(self, item: Seen | Sighting) -> None:
        if isinstance(item, Seen):
            for subject, count in self._subjects(item):
                if count:
                    self._group(subject, item).count += count
        elif item.event.violation:
            group = self._group(self.subject_of(item), item)
            group.count += 1
            if len(group.examples) < _EXAMPLES:
                group.examples.append(item)

    def _group(self, subject: Subject, item: Seen | Sighting) -> _Group:
        group, room = self._latest.get(subject), len(self._groups) < _MOST_GROUPS
        if not group or (room and abs(item.time - group.last) > _PAUSE):
            group = self._latest[subject] = _Group(subject, item.node, item.time, item.time)
            self._groups.append(group)
        group.first, group.last = min(group.first, item.time), max(group.last, item.time)
        return group

    def _example(self, sighting: Sighting) -> Data:
        event = sighting.event
        return {
            "time": sighting.time,
            "entry": sighting.index,
            "summary": frames.summary(sighting.plain),
            "trailer": asdict(sighting.trailer) if sighting.trailer else None,
            "expected_sequence": event.expected if event.kind is Kind.GAP else None,
            "tag": self._evidence.recheck(sighting),
            "frame": event.frame.hex(),
        }

    def _data(self, group: _Group) -> Data:
        subject, edge = group.subject, None
        if subject.edge:
            edges = self._evidence.chain.edges
            lines = sorted({e.line for e in edges if (e.source, e.target) == subject.edge})
            edge = {"source": subject.edge[0], "target": subject.edge[1], "lines": lines}
        return {
            "kind": subject.kind,
            "node": subject.node,
            "edge": edge,
            "claimed": any(example.event.kind in UNAUTHENTIC for example in group.examples),
            "quiet": subject.quiet,
            "count": group.count,
            "first": group.first,
            "last": group.last,
            "meaning": MEANINGS[subject.kind],
            "detail": subject.detail,
            "log_sound": self._evidence.check.sound(group.log),
            "examples": [self._example(example) for example in group.examples],
        }

    def data(self, with_quiet: bool) -> Data:
        groups = sorted(self._groups, key=lambda group: group.first)
        return {
            "raised": sum(not group.subject.quiet for group in groups),
            "quiet": sum(group.subject.quiet for group in groups),
            "alerts": [self._data(g) for g in groups if with_quiet or not g.subject.quiet],
        }
