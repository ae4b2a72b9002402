"""From a topology's statements to its traffic classes and rules."""

from dataclasses import dataclass, field
from typing import Any

from vigil.control.classes import Match, TrafficClass, match_of, replies_to
from vigil.control.sdnsec.topology.model import ANY, BROADCAST, Rule, Treatment
from vigil.control.sdnsec.topology.syntax import options_of
from vigil.control.sdnsec.topology.wiring import Wiring, limit
from vigil.control.statements import Statement, require
from vigil.toolchain import values
from vigil.validator.errors import InputError, Location

MOST_CLASSES, MOST_RULES = 64, 1024


@dataclass
class Rules:
    """Give it all classes, and then the rules. `two_way` names the classes in `<->` rules."""

    wiring: Wiring
    two_way: set[str]
    rows: dict[Match, TrafficClass] = field(default_factory=dict)  # an ingress switch's table
    positions: dict[str, tuple[int, ...]] = field(default_factory=dict)  # its own, its replies'
    rules: dict[Rule, Location] = field(default_factory=dict)
    lines: int = 0

    def _add_row(self, added: TrafficClass, line: Statement) -> int:
        match = match_of(added)
        for wider, earlier in self.rows.items():
            if wider.covers(match):
                message = f"no packet is of {added.name}, since {earlier.name} matches it first"
                remedy = "remove one" if wider == match else f"move it above line {earlier.line}"
                raise InputError(message, line.where, remedy)
        self.rows[match] = added
        return len(self.rows) - 1

    def add_class(self, line: Statement) -> None:
        added = TrafficClass(**{k: v.lower() for k, v in line.words.items()}, line=line.where.line)
        self.wiring.claim(f"the class {values.name(added.name)}", line)
        limit(len(self.positions) + 1, MOST_CLASSES, "classes", line)
        self.positions[added.name] = (self._add_row(added, line),)
        if added.name in self.two_way:
            if (match := match_of(replies := replies_to(added))) not in self.rows:
                self._add_row(replies, line)
            self.positions[added.name] += (list(self.rows).index(match),)

    def _treatment(self, line: Statement) -> Treatment:
        given: dict[str, Any] = options_of(line.words["options"])
        via = tuple(self.wiring.switch_id(name, line) for name in given.get("via", ()))
        if len(set(via)) < len(via):
            raise ValueError("a path passes each switch once")
        (reports,) = given.get("report", ["egress"])
        return Treatment(via, "no detour" in given, "monitor" in given, reports, "static" in given)

    def _check_ends(self, line: Statement, treatment: Treatment | None) -> None:
        words, hosts = line.words, {ANY, *self.wiring.hosts}
        groups = {BROADCAST, *self.wiring.groups}
        for name in words["sources"] + words["targets"] * (words["arrow"] == "<->"):
            if name in groups:
                remedy = f"write `HOST -> {name}`"
                raise InputError(f"{name} is a group, and sends nothing", line.where, remedy)
        known = hosts | groups
        for name in words["sources"] + words["targets"]:
            require(name, known, "host or group", line, f"`host {name} at ...`")
        if treatment and treatment.via and not groups.isdisjoint(words["targets"]):
            remedy = "give the group a rule of its own"
            raise InputError("a group's tree cannot be pinned with `via`", line.where, remedy)

    def add_rule(self, line: Statement) -> None:
        self.lines += 1
        limit(self.lines, MOST_RULES, "rules", line)
        treatment = self._treatment(line) if line.kind == "allow" else None
        self._check_ends(line, treatment)
        words, both = line.words, line.words["arrow"] == "<->"
        for name in (named := words.get("if", [])):
            require(name, self.positions, "class", line, f"`class {name} = ...`")
        classes = tuple(sorted({at for name in named for at in self.positions[name][: 1 + both]}))
        sources, targets = tuple(words["sources"]), tuple(words["targets"])
        self.rules.setdefault(Rule(sources, targets, classes, treatment), line.where)
        if both:
            back = treatment and treatment.backwards()
            self.rules.setdefault(Rule(targets, sources, classes, back), line.where)
