"""A rule's header, as the rows of vig_rule that cover just what it does. Raises ValueError."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_network, summarize_address_range
from itertools import islice, product

from vigil.toolchain import values

MOST_ROWS, _DEEPEST, _MOST_ITEMS = 1024, 8, 1024
TOO_MANY = f"it would take over {MOST_ROWS} rows"
Spans = tuple[tuple[int, int], ...]  # in order and apart; each ends before its second number
_IPV6 = 2**32  # the addresses are one line of numbers, on which IPv6's start here
_ADDRESSES, _PORTS = _IPV6 + 2**128, 2**16
_PROTOCOLS = {
    "tcp": {4: "tcp", 6: "tcp"},
    "udp": {4: "udp", 6: "udp"},
    "icmp": {4: "icmp", 6: "icmpv6"},
    "ip": {4: "any", 6: "any"},
}


def _joined(spans: Iterable[tuple[int, int]]) -> Spans:
    found: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1]:
            start, before = found.pop()
            end = max(end, before)
        found.append((start, end))
    return tuple(found)


def _others(spans: Spans, size: int) -> Spans:
    edges = [0, *(edge for span in spans for edge in span), size]
    return tuple(it for it in zip(edges[::2], edges[1::2], strict=True) if it[0] < it[1])


def _split(text: str, separators: str) -> list[str]:
    """At those that are outside all brackets."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter == "[") - (letter == "]")
        if letter in separators and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def _network(text: str) -> tuple[int, int]:
    try:
        net = ip_network(text, strict=False)
    except ValueError:
        raise ValueError(f"{text!r} is not an address or a prefix") from None
    start = int(net.network_address) + _IPV6 * (net.version == 6)
    return start, start + net.num_addresses


def _port_range(text: str) -> tuple[int, int]:
    first, colon, last = text.partition(":")
    ends = (first or "0", last or "65535") if colon else (text, text)
    low, high = (values.number(end, 0, 65535, "a port") for end in ends)
    if low > high:
        raise ValueError(f"the ports {text} run downwards")
    return low, high + 1


@dataclass
class _Sets:
    """Reads one side's addresses or ports."""

    variables: Mapping[str, str]
    size: int
    one: Callable[[str], tuple[int, int]]
    items: int = field(default=0, init=False)

    def read(self, text: str, depth: int = 0) -> Spans:
        self.items += 1
        if depth > _DEEPEST or self.items > _MOST_ITEMS:
            raise ValueError(f"a list has at most {_MOST_ITEMS} items, nested {_DEEPEST} deep")
        if text.startswith("!"):
            return _others(self.read(text[1:].strip(), depth + 1), self.size)
        if text.startswith("$"):
            if (name := text[1:].upper()) not in self.variables:
                raise ValueError(f"{text} is not set: add a line `var {name} VALUE` before it")
            return self.read(self.variables[name], depth + 1)
        if text.startswith("[") and text.endswith("]") and (parts := _split(text[1:-1], ", \t")):
            return self._list(parts, depth + 1)
        return ((0, self.size),) if text.lower() == "any" else (self.one(text),)

    def _list(self, parts: list[str], depth: int) -> Spans:
        """What its plain items hold, if it has any, without what the negated ones do."""
        plain = [it for it in parts if not it.startswith("!")] or ["any"]
        held = _joined(span for it in plain for span in self.read(it, depth))
        barred = (span for it in parts if it.startswith("!") for span in self.read(it[1:], depth))
        return _others(_joined([*_others(held, self.size), *barred]), self.size)


def _prefixes(spans: Spans, version: int) -> Iterator[str]:
    kind, low, high = (IPv4Address, 0, _IPV6) if version == 4 else (IPv6Address, _IPV6, _ADDRESSES)
    for start, end in ((max(start, low), min(end, high)) for start, end in spans):
        if start < end:
            yield from map(str, summarize_address_range(kind(start - low), kind(end - 1 - low)))


def _some(spans: Spans, version: int) -> list[str]:
    """Enough to show that there are too many."""
    return list(islice(_prefixes(spans, version), MOST_ROWS + 1))


def _ranges(spans: Spans) -> list[str]:
    return [f"{start}-{end - 1}" for start, end in spans]


def _one_way(protocol: str, src: Spans, sport: Spans, dst: Spans, dport: Spans) -> Iterator[str]:
    if protocol in ("tcp", "udp") and src == dst == ((0, _ADDRESSES),):
        ends = [(protocol, ["any"], ["any"])]
    else:
        names = _PROTOCOLS[protocol].items()
        ends = [(name, _some(src, it), _some(dst, it)) for it, name in names]
    for name, sources, targets in ends:
        yield from map(" ".join, product([name], sources, _ranges(sport), targets, _ranges(dport)))


def rows_of(text: str, variables: Mapping[str, str], needs_ports: bool) -> list[str]:
    """Of what follows the action. With `needs_ports`, none matches a later fragment."""
    if len(words := _split(re.sub(r"\s*(->|<>)\s*", r" \1 ", text), " \t")) != 6:
        raise ValueError("a header is: ACTION PROTOCOL ADDRESSES PORTS -> ADDRESSES PORTS")
    if (protocol := words[0].lower()) not in _PROTOCOLS:
        raise ValueError(f"the protocol is tcp, udp, icmp or ip, and not {words[0]!r}")
    if words[3] not in ("->", "<>"):
        raise ValueError(f"the direction is -> or <>, and not {words[3]!r}")
    src, dst = (_Sets(variables, _ADDRESSES, _network).read(words[at]) for at in (1, 4))
    sport, dport = (_Sets(variables, _PORTS, _port_range).read(words[at]) for at in (2, 5))
    if sport == dport == ((0, _PORTS),):
        sport = ((0, 1), (1, _PORTS)) if needs_ports else sport  # only `any` matches no port
    elif protocol not in ("tcp", "udp"):
        raise ValueError(f"{protocol} has no ports")
    rows: dict[str, None] = {}
    for way in [(src, sport, dst, dport), (dst, dport, src, sport)][: 1 + (words[3] == "<>")]:
        for row in _one_way(protocol, *way):
            rows[f"allow any {row}"] = None
            if len(rows) > MOST_ROWS:
                raise ValueError(TOO_MANY)
    if not rows:
        raise ValueError("no packet has these addresses and ports")
    return list(rows)
