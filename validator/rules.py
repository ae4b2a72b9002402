"""What it is for a vig_rule to match, and to be the first in a list that does.

The first match is an unknown function of the packet, pinned down only at the positions in use. So
a proof costs the same for any number of rules. The rules that a model leaves out are zeros, which
match nothing, so its examples are real.
"""

from collections.abc import Iterable, Mapping, Sequence

from vigil.validator.interface import TableType
from vigil.validator.shapes import Group, Numbers, Scalar, Shape, scalars_of
from vigil.validator.structures import MAX_CAPACITY
from vigil.validator.tables import Table
from vigil.validator.terms import Function, Term, all_of, const, eq, ite, nonzero, within

Fields = dict[str, "int | Fields"]  # widths in bits


def struct_of(fields: Fields, offset: int = 0) -> Group:
    members: list[Scalar | Group] = []
    for part in fields.values():
        member = (
            Scalar(offset, part, "unsigned") if isinstance(part, int) else struct_of(part, offset)
        )
        members.append(member)
        offset += sum(scalar.width for scalar in scalars_of(member))
    return Group(tuple(fields), tuple(members))


# These mirror <vigil/rules.h>; a test holds the two together.
_PREFIX: Fields = {"first": 128, "last": 128, "version": 8}
_PORTS: Fields = {"first": 16, "last": 16}
_ENDS: Fields = {"src": _PREFIX, "src_port": _PORTS, "dst": _PREFIX, "dst_port": _PORTS}
FIELDS: Fields = {"action": 8, "direction": 8, "protocol": {"first": 8, "last": 8}, **_ENDS}
RULE = Shape("vig_rule", struct_of(FIELDS))
_FLOW: Fields = {"src": 128, "dst": 128, "src_port": 16, "dst_port": 16}
TRAFFIC = Shape(
    "vig_traffic", struct_of({**_FLOW, "version": 8, "protocol": 8, "inbound": 8, "known": 8})
)
_ALLOW, _IN, _OUT, _ANY = 1, 1, 2, 3
_ADDRESSES, _PROTOCOL, _ALL = 1, 2, 3
_TCP, _UDP = 6, 17


def matches(rule: Numbers, traffic: Numbers) -> Term:
    src, dst, src_port, dst_port, version, protocol, inbound, known = traffic
    action, direction, first_protocol, last_protocol = rule[:4]
    denies = ~eq(action, _ALLOW)
    may_have_ports = (known < _PROTOCOL) | eq(protocol, _TCP) | eq(protocol, _UDP)

    def end(address: Term, port: Term, asked: Numbers) -> Term:
        first, last, its_version, first_port, last_port = asked
        inside = eq(its_version, version) & within(address, first, last)
        hidden = (denies & may_have_ports) | (eq(first_port, 0) & eq(last_port, 0xFFFF))
        return (eq(its_version, 0) | ite(known >= _ADDRESSES, inside, denies)) & ite(
            known >= _ALL, within(port, first_port, last_port), hidden
        )

    way = eq(direction, _ANY) | eq(direction, ite(nonzero(inbound), _IN, _OUT))
    carried = ite(
        known >= _PROTOCOL,
        within(protocol, first_protocol, last_protocol),
        denies | (eq(first_protocol, 0) & eq(last_protocol, 0xFF)),
    )
    return way & carried & end(src, src_port, rule[4:9]) & end(dst, dst_port, rule[9:])


def first_match(kind: TableType) -> Function:
    """From a vig_traffic to a position in the list that the step began with, or to its length."""
    return Function(f"old {kind.name}.first_match", 0, min(max(kind.capacity.hi, 0), MAX_CAPACITY))


def axioms(kind: TableType, use: Term, keys: Iterable[Numbers]) -> Term:
    """What is true of one use of first_match, as far as the rules at these positions go."""
    table = Table.at_start(kind)

    def hit(key: Numbers) -> Term:
        return matches(table.entry(key).value, use.args)

    earlier = all_of((key[0] >= use) | ~hit(key) for key in keys if key[0] is not use)
    return (use <= table.size) & (eq(use, table.size) | hit((use,))) & earlier


def search(rules: Mapping[int, Sequence[int]], length: int, traffic: Sequence[int]) -> int:
    """first_match on a real list, of which no rule but these, by position, can be the first."""
    packet = tuple(map(const, traffic))
    hits = (at for at, rule in rules.items() if matches(tuple(map(const, rule)), packet).lo)
    return min(hits, default=length)
