"""SDNsec's formats, as docs/sdnsec/format.md gives them. This claims nothing."""

SEEN, ASK, MALFORMED, BAD_MAC, EXPIRED, BAD_PORT, UNKNOWN_TREE, NO_STATION = 1, 2, 3, 4, 5, 6, 7, 8
COUNTS, STATUS = 16, 17
SET_KEYS, SET_DETOUR, FORGET_DETOUR, ADD_TREE, FORGET_TREE, WATCH, UNWATCH = 1, 2, 3, 4, 5, 6, 7
ASK_COUNTS, ASK_STATUS, SET_FLOW, FORGET_FLOW = 8, 9, 10, 11
LAST = 255
HELLO = b"\xff" * 6 + b"\2" + bytes(5) + b"\x88\xb5" + bytes(46)

# Figures 3 to 5.
Preamble = header(multicast=1, no_detour=1, failures=6, pointer=8, expiry=32)
Leg = header(id=24, seq=24, egress=16)
Entry = header(port=8, mac=56)


def preamble(packet):
    return Preamble(packet.data)


def pvf_at(packet):
    """4.2.1: each link failure adds a leg before it."""
    return 6 + 8 * (preamble(packet).failures + 1)


def pvf(packet):
    return int(packet.data[pvf_at(packet) : pvf_at(packet) + 8])


def leg(packet):
    """The newest."""
    return Leg(packet.data[pvf_at(packet) - 8 : pvf_at(packet)])


def entry_at(packet, number):
    return pvf_at(packet) + 8 * number


def entry(packet, number):
    return Entry(packet.data[entry_at(packet, number) : entry_at(packet, number) + 8])


def own_entry(packet):
    return entry(packet, preamble(packet).pointer)


def own_end(packet):
    return entry_at(packet, preamble(packet).pointer) + 8


def has_entry(packet):
    """With room for a frame behind it."""
    return preamble(packet).pointer >= 1 and packet.len >= own_end(packet) + 14


def is_authorised(packet, key):
    """Equation 1: MAC(Si) = MAC(egr(Si) || FE(Si-1) || B), where FE(S0) is B."""
    number, b = preamble(packet).pointer, leg(packet).id << 32 | preamble(packet).expiry
    before = LAST << 56 | b if number == 1 else int(entry(packet, number - 1).data)
    mac = block_mac(key.entry, own_entry(packet).port << 120 | before << 56 | b)
    is_in_place = (before >> 56 == LAST) == (number == 1)
    return key.given and is_in_place and own_entry(packet).mac == mac >> 8


def has_expired(expiry):
    return now >= expiry * 10**9


def first_pvf(key, path_id, seq):
    """Equation 2: PVF(S0) = MAC(C), where C = FlowID || SeqNo."""
    return block_mac(key.pvf, (path_id << 24 | seq) << 80)


def next_pvf(key, before, path_id, seq):
    """Equations 2 to 4: PVF(Si) = MAC(PVF(Si-1) || C)."""
    return block_mac(key.pvf, before << 64 | (path_id << 24 | seq) << 16)


def marked(packet, key):
    """A copy, with this switch's mark."""
    copy, at = packet.copy(), pvf_at(packet)
    copy.data[at : at + 8] = next_pvf(key, pvf(packet), leg(packet).id, leg(packet).seq).to_bytes(8)
    return copy


def entries_left(packet):
    """After the pointer, up to the first last one of 15. It is 0 if no frame follows one."""
    for count in range(1, 16):
        if packet.len < own_end(packet) + 8 * count + 14:
            return 0
        if packet.data[own_end(packet) + 8 * count - 8] == LAST:
            return count
    return 0


def frame_at(packet):
    """Where the host's frame starts in a unicast packet: after its last entry. Or else 0."""
    if preamble(packet).multicast or not has_entry(packet):
        return 0
    if own_entry(packet).port == LAST:
        return own_end(packet)
    return own_end(packet) + 8 * entries_left(packet) if entries_left(packet) else 0


def entries_of(path):
    every = b""
    for it in path.entries:
        every += Entry(port=it.port, mac=it.mac)
    return every[: 8 * (path.count % 16)]


def ends_at(count, ports):
    """Of the entries in use, the last and no other has the egress switch's port."""
    ends = [
        (port == LAST) == (number == count) or number > count
        for number, port in enumerate(ports, 1)
    ]
    return count <= 15 and all(ends)


def is_well_formed(path):
    return ends_at(path.count, [it.port for it in path.entries])


def counted(path):
    """4.1.2: each packet gets the next sequence number."""
    return path._replace(leg=path.leg._replace(seq=(path.leg.seq + 1) % 2**24))


def leg_of(path):
    return Leg(id=path.leg.id, seq=path.leg.seq, egress=path.leg.egress)


def path_in(data):
    """As a message has it."""
    entries = [(data[at], int(data[at + 1 : at + 8])) for at in range(15, 135, 8)]
    its_leg = int(data[7:10]), int(data[10:13]), int(data[13:15])
    return data[0], data[1], data[2], int(data[3:7]), its_leg, tuple(entries)


def is_path(data):
    return ends_at(data[1], [data[at] for at in range(15, 135, 8)])
