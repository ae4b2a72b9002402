"""Where each header lies in a frame, and what its fields are. The spec's own parser."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from vigil.validator.bits import bits, concat
from vigil.validator.buffers import Buffer, Literal
from vigil.validator.describe import show_number
from vigil.validator.terms import (
    FALSE,
    TRUE,
    Term,
    clamp,
    const,
    eq,
    ite,
    least,
    nonzero,
    remainder,
    total,
)

ETHER_TYPES = {"IPV4": 0x0800, "ARP": 0x0806, "VLAN": 0x8100, "QINQ": 0x88A8, "IPV6": 0x86DD}
PROTOCOLS = {"ICMP": 1, "TCP": 6, "UDP": 17, "ICMPV6": 58}
TCP_FLAGS = {"FIN": 1, "SYN": 2, "RST": 4, "PSH": 8, "ACK": 16, "URG": 32, "ECE": 64, "CWR": 128}


@dataclass(frozen=True)
class Span:
    """A header at `start`, of `size` bytes, in a packet that stops before `end`."""

    buffer: Buffer
    frame_length: Term
    present: Term
    start: Term
    size: Term
    end: Term

    @staticmethod
    def whole(buffer: Buffer, length: Term) -> Span:
        return Span(buffer, length, TRUE, FALSE, length, length)

    def payload(self) -> Span:
        start = self.start + self.size
        size = clamp(self.end - start, 0, self.frame_length.hi)
        return replace(self, start=start, size=size, end=start + size)

    def holding(self, start: Term, size: Term | int, condition: Term) -> Span:
        """A header inside this one's frame."""
        present = self.present & condition & (start + size <= self.frame_length)
        return replace(self, present=present, start=start, size=FALSE + size)


@dataclass(frozen=True)
class Field:
    """Big-endian, as RFCs draw them: `offset` counts bits from the top of the first byte."""

    offset: int
    width: int
    unit: str = "number"

    @property
    def byte_range(self) -> range:
        return range(self.offset // 8, (self.offset + self.width + 7) // 8)

    def _bytes(self, span: Span) -> tuple[Term, int]:
        """The bytes that hold the field, and how many of their bits lie below it."""
        first, count = self.byte_range.start, len(self.byte_range)
        return span.buffer.read_big(span.start + first, count), -(self.offset + self.width) % 8

    def read(self, span: Span) -> Term:
        word, below = self._bytes(span)
        return bits(word, below, self.width)

    def bytes_with(self, span: Span, value: Term) -> Term:
        word, below = self._bytes(span)
        above = bits(word, below + self.width, 8)
        return concat(((word, below), (value, self.width), (above, self.offset % 8)))


@dataclass(frozen=True)
class Layout:
    title: str
    fields: Mapping[str, Field]
    children: dict[str, tuple[Layout, Callable[[Span], Span]]] = field(default_factory=dict)
    computed: dict[str, Callable[[Span], Term]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return max((f.byte_range.stop for f in self.fields.values()), default=0)


def layout(title: str, widths: Mapping[str, int | tuple[int, str]]) -> Layout:
    fields, offset = {}, 0
    for name, entry in widths.items():
        fields[name] = Field(offset, *(entry if isinstance(entry, tuple) else (entry, "number")))
        offset += fields[name].width
    return Layout(title, fields)


def _layout(title: str, **widths: int | tuple[int, str]) -> Layout:
    return layout(title, widths)


_MAC, _IPV4, _IPV6, _HEX = (48, "mac"), (32, "ipv4"), (128, "ipv6"), (16, "hex")
BYTES = _layout("bytes")
ETHERNET = _layout("Ethernet", dst_mac=_MAC, src_mac=_MAC, ether_type=_HEX)
VLAN = _layout("VLAN", pcp=3, dei=1, id=12, ether_type=_HEX)
ARP = _layout(
    "ARP", hardware_type=16, protocol_type=_HEX, hardware_length=8, protocol_length=8,
    operation=16, sender_mac=_MAC, sender_ip=_IPV4, target_mac=_MAC, target_ip=_IPV4,
)  # fmt: skip
IPV4 = _layout(
    "IPv4", version=4, ihl=4, tos=8, total_length=16, id=16, reserved=1, dont_fragment=1,
    more_fragments=1, fragment_offset=13, ttl=8, next_proto_id=8, checksum=_HEX,
    src=_IPV4, dst=_IPV4,
)  # fmt: skip
IPV6 = _layout(
    "IPv6", version=4, traffic_class=8, flow_label=20, payload_length=16, next_proto_id=8,
    hop_limit=8, src=_IPV6, dst=_IPV6,
)  # fmt: skip
TCP = _layout(
    "TCP", src_port=16, dst_port=16, seq=32, ack=32, data_offset=4, reserved=4,
    flags=(8, "flags"), window=16, checksum=_HEX, urgent=16,
)  # fmt: skip
UDP = _layout("UDP", src_port=16, dst_port=16, length=16, checksum=_HEX)
ICMP = _layout("ICMP", type=8, code=8, checksum=_HEX, id=16, seq=16)


def _is_tag(ether_type: Term) -> Term:
    return eq(ether_type, ETHER_TYPES["VLAN"]) | eq(ether_type, ETHER_TYPES["QINQ"])


def _tag_present(frame: Span, count: int) -> Term:
    earlier = _tag_present(frame, count - 1) if count > 1 else TRUE
    return earlier & _is_tag(frame.buffer.read_big(8 + 4 * count, 2))


def _vlan(count: int) -> Callable[[Span], Span]:
    return lambda frame: frame.holding(const(10 + 4 * count), 4, _tag_present(frame, count))


def _network(frame: Span, ether_type: str, size: int) -> Span:
    start = ite(_tag_present(frame, 1), ite(_tag_present(frame, 2), 22, 18), 14)
    named = eq(frame.buffer.read_big(start - 2, 2), ETHER_TYPES[ether_type])
    return frame.holding(start, size, named)


def _arp(frame: Span) -> Span:
    span = _network(frame, "ARP", ARP.size)
    lengths = [ARP.fields[name].read(span) for name in ("hardware_length", "protocol_length")]
    return span.holding(span.start, span.size, eq(lengths[0], 6) & eq(lengths[1], 4))


def _ipv4(frame: Span) -> Span:
    span = _network(frame, "IPV4", IPV4.size)
    version, words, length = (IPV4.fields[f].read(span) for f in ("version", "ihl", "total_length"))
    possible = eq(version, 4) & (words >= 5) & (length >= words * 4)
    span = span.holding(span.start, clamp(words, 5, 15) * 4, possible)
    return replace(span, end=least(span.start + length, span.frame_length))


def _ipv6(frame: Span) -> Span:
    span = _network(frame, "IPV6", IPV6.size)
    version, length = (IPV6.fields[name].read(span) for name in ("version", "payload_length"))
    span = span.holding(span.start, span.size, eq(version, 6))
    return replace(span, end=least(span.start + IPV6.size + length, span.frame_length))


def _transport(network: Layout, header: Layout, protocol: str) -> Callable[[Span], Span]:
    def find(ip: Span) -> Span:
        named = eq(network.fields["next_proto_id"].read(ip), PROTOCOLS[protocol])
        if network is IPV4:
            named &= eq(IPV4.fields["fragment_offset"].read(ip), 0)
        span = ip.holding(ip.start + ip.size, header.size, named)
        if header is TCP:
            words = TCP.fields["data_offset"].read(span)
            return span.holding(span.start, clamp(words, 5, 15) * 4, words >= 5)
        if header is UDP:
            length = UDP.fields["length"].read(span)
            span = span.holding(span.start, span.size, length >= UDP.size)
            return replace(span, end=least(span.start + length, span.end))
        return span

    return find


def _header_checksum_ok(ip: Span) -> Term:
    words = (ite(ip.size > at, ip.buffer.read_big(ip.start + at, 2), 0) for at in range(0, 60, 2))
    plain_sum = total(words)
    # The one's-complement sum is 0xFFFF just when the plain one is a positive multiple of it.
    return nonzero(plain_sum) & eq(remainder(plain_sum, const(0xFFFF)), 0)


def _through_ipv4(find: Callable[[Span], Span]) -> Callable[[Span], Span]:
    return lambda frame: find(_ipv4(frame))


for _name, _header in (("tcp", TCP), ("udp", UDP), ("icmp", ICMP)):
    _protocol = _name.upper()
    IPV4.children[_name] = _header, _transport(IPV4, _header, _protocol)
    IPV6.children[_name] = _header, _transport(IPV6, _header, _protocol.replace("ICMP", "ICMPV6"))
    ETHERNET.children[_name] = _header, _through_ipv4(IPV4.children[_name][1])
ETHERNET.children.update(
    vlan=(VLAN, _vlan(1)),
    inner_vlan=(VLAN, _vlan(2)),
    arp=(ARP, _arp),
    ip=(IPV4, _ipv4),
    ip6=(IPV6, _ipv6),
)
IPV4.computed["checksum_ok"] = _header_checksum_ok


@dataclass(frozen=True)
class Decoded:
    path: str  # as a spec writes it, such as "ip.tcp"
    title: str
    start: int
    fields: tuple[tuple[str, Field, str], ...]


def decode(data: bytes) -> list[Decoded]:
    """The headers of a real frame, in order."""

    def visit(path: str, header: Layout, span: Span) -> list[Decoded]:
        if span.present is not TRUE:
            return []
        fields = tuple(
            (name, f, show_number(f.read(span).lo, f.unit)) for name, f in header.fields.items()
        )
        found = [Decoded(path, header.title, span.start.lo, fields)]
        for name, (inner, find) in header.children.items():
            if header is not ETHERNET or name not in IPV4.children:
                found += visit(f"{path}{name}.", inner, find(span))
        return found

    frame = Span.whole(Literal(data), const(len(data)))
    return visit("", ETHERNET, frame) if len(data) >= ETHERNET.size else []


def name_of_byte(data: bytes, index: int) -> str:
    """The fields that hold one byte of a real frame, if any do."""
    return ", ".join(
        header.path + name
        for header in decode(data)
        for name, place, _ in header.fields
        if index - header.start in place.byte_range
    )
