"""Reads a topology file, and refuses a network that cannot work as it says."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, islice, product
from pathlib import Path
from typing import Any

from vigil.control.logs import Retention
from vigil.control.sdnsec.paths import LONGEST, Map
from vigil.control.sdnsec.topology.addresses import EVERYONE
from vigil.control.sdnsec.topology.model import ANY, BROADCAST, Group, Host, Rule, Topology
from vigil.control.sdnsec.topology.rules import Rules
from vigil.control.sdnsec.topology.syntax import statements
from vigil.control.sdnsec.topology.wiring import Wiring
from vigil.control.statements import Statement
from vigil.toolchain import values
from vigil.validator.errors import InputError, Location

MOST_STATIC, MOST_PINNED = 8192, 2048


def _retention(words: Mapping[str, str]) -> Retention:
    """A log this small cannot hold all 2^24 IDs, so each in it names one route."""
    kept = Topology.retention
    if "age" in words:
        kept = replace(kept, age=values.duration(words["age"], "1d", "36500d"))
    if "size" in words:
        kept = replace(kept, size=values.size(words["size"], "50MB", "2GB"))
    return kept


_SETTINGS: Mapping[str, tuple[str, Callable[[Mapping[str, str]], object]]] = {
    "network": ("name", lambda words: values.name(words["name"])),
    "expire": ("lifetime", lambda words: values.duration(words["value"], "10s", "1h")),
    "poll": ("poll", lambda words: values.duration(words["value"], "200ms", "1m")),
    "failover": ("link_timeout", lambda words: values.duration(words["value"], "20ms", "1m")),
    "log": ("log_rate", lambda words: values.log_rate(words["value"])),
    "keep": ("retention", _retention),
}


def _check_reach(topology: Topology, fabric: Map, wiring: Wiring) -> None:
    first = topology.switches[0]
    for switch in topology.switches:
        if switch.id not in fabric.reach(first.id):
            message = f"no links lead from {first.name} to {switch.name}"
            raise InputError(message, wiring.place_of(switch.name), "add one with `link A -- B`")
    for a, b in combinations((switch for switch in topology.switches if switch.is_edge), 2):
        if len(fabric.reach(a.id)[b.id]) > LONGEST:
            message = f"a path has at most {LONGEST} switches, and none joins {a.name} to {b.name}"
            raise InputError(message, wiring.place_of(b.name), "add a link that shortens the way")


def _check_static(topology: Topology, rules: Mapping[Rule, Location]) -> None:
    count = 0
    for rule, where in rules.items():
        if rule.treatment and rule.treatment.static:
            sources, targets = map(topology.hosts_among, (rule.sources, rule.targets))
            groups = sum(group.name in rule.targets for group in topology.groups)
            pairs = len(sources) * (len(targets) + groups) - len(set(sources) & set(targets))
            count += pairs * (len(rule.classes) or len(topology.classes) + 1)
        if count > MOST_STATIC:
            message = f"a network has at most {MOST_STATIC} static flows"
            raise InputError(message, where, "leave out `static`, or name fewer hosts or classes")


def _pairs(topology: Topology, rule: Rule) -> Iterator[tuple[Host, Host]]:
    """One for each pair of switches that the rule has flows between."""
    ends: tuple[dict[int, list[Host]], ...] = {}, {}
    for by_switch, names in zip(ends, (rule.sources, rule.targets), strict=True):
        for host in topology.hosts_among(names):
            by_switch.setdefault(host.switch, []).append(host)
    for sources, targets in product(*(by_switch.values() for by_switch in ends)):
        yield from islice(((a, b) for a in sources for b in targets if a is not b), 1)


def _check_pinned(topology: Topology, fabric: Map, rules: Mapping[Rule, Location]) -> None:
    count = 0
    for rule, where in rules.items():
        via = rule.treatment.via if rule.treatment else ()
        for a, b in _pairs(topology, rule) if via else ():
            if (count := count + 1) > MOST_PINNED:
                message = f"rules may pin at most {MOST_PINNED} paths between switches"
                raise InputError(message, where, "pin fewer flows")
            if not fabric.path(a, b, via):
                through = " then ".join(topology.by_id[switch].name for switch in via)
                remedy = f"a path passes each switch once, and at most {LONGEST}; change the rule"
                message = f"no path leads from {a.name} to {b.name} via {through}"
                raise InputError(message, where, remedy)


def read_topology(path: Path) -> Topology:
    lines, wiring = list(statements(path)), Wiring()
    two_way = (line.words.get("if", ()) for line in lines if line.words.get("arrow") == "<->")
    rules = Rules(wiring, {name for names in two_way for name in names})
    settings: dict[str, Any] = {"name": values.name_from(path.stem) or "network"}

    def add_setting(line: Statement) -> None:
        wiring.claim(f"`{line.kind}`", line)
        name, read = _SETTINGS[line.kind]
        settings[name] = read(line.words)

    for kinds, take in (
        (_SETTINGS, add_setting),
        (["switch"], wiring.add_switches),
        (["link"], wiring.add_links),
        (["host"], wiring.add_host),
        (["group"], wiring.add_group),
        (["class"], rules.add_class),
        (["allow", "deny"], rules.add_rule),
    ):
        for line in (line for line in lines if line.kind in kinds):
            try:
                take(line)
            except ValueError as error:
                raise InputError(str(error), line.where, "correct it") from None
    if not wiring.hosts:
        remedy = "add lines such as `switch leaf1` and `host a at leaf1`"
        raise InputError("this topology has no host", Location(str(path)), remedy)
    topology = Topology(
        switches=wiring.switches(),
        hosts=tuple(wiring.hosts.values()),
        classes=tuple(replace(row, line=0) for row in rules.rows.values()),
        groups=(*wiring.groups.values(), Group(BROADCAST, EVERYONE, (ANY,))),
        rules=tuple(rules.rules),
        **settings,
    )
    if 4 * topology.poll > topology.lifetime:
        message = "paths would expire before a poll shows that they are in use"
        remedy = "poll at least four times in a path's life"
        raise InputError(message, wiring.once["`poll`"], remedy)
    fabric = Map(topology)
    _check_reach(topology, fabric, wiring)
    _check_static(topology, rules.rules)
    _check_pinned(topology, fabric, rules.rules)
    return topology
