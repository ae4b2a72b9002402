"""SplitBox's formats, as docs/splitbox/format.md gives them. This claims nothing."""

DATA, PROBE, SHARE = 1, 2, 3
SET_BLIND, FORGET_BLIND, USE_BLINDS, SET_NODE, SET_HASHES = 1, 2, 3, 4, 5
IS_IPV4, HAS_PORTS, HAS_DETAIL, IS_FRAGMENT, IS_LATER_FRAGMENT = 1, 2, 4, 8, 16
IS_ARP, IS_IPV6, FORWARD = 32, 64, 128
ENVELOPE, MOST_PROCESSORS, MOST_MATCHES = 58, 8, 128

Label = header(version=8, kind=8, party=8, dummy=8, blind=32, sequence=64)


def label(packet):
    return Label(packet.data[42:58])


def hashed(bits):
    return block_mac(int(b"SplitBox" + bytes(8)), bits)


def has_ports(packet):
    return bool((packet.tcp and packet.tcp.enclosed) or (packet.udp and packet.udp.enclosed))


def ports_at(packet):
    return packet.ip.offset + packet.ip.len


def fields_of(packet):
    """Of an IPv4 packet, what an action can change: its addresses, and both ports or else 0."""
    at = ports_at(packet)
    return packet.ip.src, packet.ip.dst, int(packet.data[at : at + 4]) if has_ports(packet) else 0


def with_fields(packet, fields):
    copy, at = packet.copy(), packet.ip.offset
    copy.data[at + 12 : at + 16] = fields[0]
    copy.data[at + 16 : at + 20] = fields[1]
    if has_ports(packet):
        copy.data[ports_at(packet) : ports_at(packet) + 4] = fields[2]
    return copy


def fields_in(block):
    return block >> 96, block >> 64 & 0xFFFFFFFF, block >> 32 & 0xFFFFFFFF


def flipped(fields, blind):
    return [field ^ by for field, by in zip(fields, fields_in(blind))]


def block_of(packet):
    """x(1, n): all that a rule can ask of a frame."""
    if not packet.ip:
        named = packet.vlan.ether_type if packet.vlan else packet.ether_type
        named = packet.inner_vlan.ether_type if packet.inner_vlan else named
        return IS_ARP if named == ETHER_TYPE_ARP else IS_IPV6 if named == ETHER_TYPE_IPV6 else 0
    (src, dst, ports), detail, kind = fields_of(packet), 0, IS_IPV4 + HAS_PORTS * has_ports(packet)
    if packet.icmp and packet.icmp.enclosed:
        detail, kind = packet.icmp.type, kind + HAS_DETAIL
    elif packet.tcp and packet.tcp.enclosed:
        detail, kind = packet.data[ports_at(packet) + 13], kind + HAS_DETAIL
    is_later = packet.ip.fragment_offset > 0
    kind += IS_FRAGMENT * (is_later or packet.ip.more_fragments == 1) + IS_LATER_FRAGMENT * is_later
    return src << 96 | dst << 64 | ports << 32 | packet.ip.next_proto_id << 24 | detail << 16 | kind


def absent_from(block):
    """The bits of the fields that its frame lacks."""
    if not block & IS_IPV4:
        return 2**112 - 1 << 16
    return (0 if block & HAS_PORTS else 0xFFFFFFFF << 32) | (
        0 if block & HAS_DETAIL else 0xFF << 16
    )


def filled(block, noise):
    return block | noise & absent_from(block)
