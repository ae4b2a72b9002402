"""Turns nested rules into the paper's tree of matches. Branches that meet again share nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from vigil.control.splitbox.matches import Condition
from vigil.control.splitbox.model import (
    FORWARD,
    LEAF,
    MOST_NODES,
    MOST_ON_A_PATH,
    Field,
    Node,
    Pattern,
)
from vigil.control.splitbox.port_sets import Question, questions
from vigil.control.splitbox.rules import DROP, Branch, Rule
from vigil.validator.errors import InputError, Location

_NOTHING = Pattern()


class _Edge(NamedTuple):
    action: Pattern
    to: int


@dataclass(frozen=True)
class Tree:
    nodes: tuple[Node, ...]
    places: tuple[Location, ...]  # of each node's rule
    depth: int
    unreached: tuple[Location, ...]


@dataclass
class _Builder:
    """It works from the leaves up, so each node comes after its children."""

    where: Location
    made: dict[tuple[Node, Location], int] = field(default_factory=dict)

    def _node(self, match: Pattern, yes: _Edge, no: _Edge) -> _Edge:
        node = Node(*match, *yes.action, yes.to, self.start_of(no) if match.mask else LEAF)
        if (number := self.made.setdefault((node, self.where), len(self.made))) >= MOST_NODES:
            message = f"the rules from here on make over {MOST_NODES} matches, a box's most"
            raise InputError(message, self.where, "join some rules, or shorten their lists")
        return _Edge(_NOTHING, number)

    def start_of(self, edge: _Edge) -> int:
        """Only a match can have an action, so any other edge gets one that is always met."""
        return self._node(_NOTHING, edge, edge).to if edge.action.mask else edge.to

    def _ports(self, base: Pattern, port: Field, it: Question | bool, ends: list[_Edge]) -> _Edge:
        if isinstance(it, bool):
            return ends[it]
        no, yes = (self._ports(base, port, answer, ends) for answer in (it.no, it.yes))
        return self._node(base.joined(port.prefix(*it.prefix)), yes, no)

    def _test(self, it: Condition, yes: _Edge, no: _Edge) -> _Edge:
        """Each match repeats the base, which makes it harder to guess."""
        for port, spans in it.ports:
            yes = self._ports(it.base, port, questions(spans), [no, yes])
        for patterns in it.lists:
            rest = no
            for pattern in reversed(patterns):
                rest = self._node(it.base.joined(pattern), yes, rest)
            yes = rest
        return yes if it.ports or it.lists else self._node(it.base, yes, no)

    def block(self, rules: Sequence[Rule | Branch], rest: _Edge) -> _Edge:
        for rule in reversed(rules):
            if isinstance(rule, Branch):
                no, yes = self.block(rule.otherwise, rest), self.block(rule.then, rest)
            else:
                no, yes = rest, _Edge(rule.action, LEAF if rule.action.mask & FORWARD else rest.to)
            self.where = rule.where
            rest = self._test(rule.condition, yes, no)
        return rest


def grow(rules: Sequence[Rule | Branch]) -> Tree:
    """A last `drop` is added, so that the tree's shape does not show what the default is."""
    builder = _Builder(nowhere := Location(rules[0].where.file))
    root = builder.block([*rules, Rule(Condition(_NOTHING), DROP, nowhere)], _Edge(_NOTHING, LEAF))
    made, depths = list(builder.made), {root.to: 1}
    for at in (at for at in reversed(range(len(made))) if at in depths):
        node, where = made[at]
        if depths[at] > MOST_ON_A_PATH:
            message = f"a packet can pass over {MOST_ON_A_PATH} matches by here, a path's most"
            remedy = "group the rules under `if` and `else`, so that each packet skips some"
            raise InputError(message, where if where.line else rules[-1].where, remedy)
        for child in {node.yes, node.no} - {LEAF}:
            depths[child] = max(depths.get(child, 0), depths[at] + 1)
    order = sorted(depths, reverse=True)
    numbers = {old: new for new, old in enumerate(order)} | {LEAF: LEAF}
    nodes, places = zip(*(made[at] for at in order), strict=True)
    return Tree(
        tuple(replace(it, yes=numbers[it.yes], no=numbers[it.no]) for it in nodes),
        places,
        max(depths.values()),
        tuple(sorted({where for _, where in made} - {nowhere, *places})),
    )
