"""All that the client does: it gathers each packet's parts, and then follows Algorithm 6."""

from state import blinds, frames, gatherings
from ..node import *

INSIDE, CLOUD = 0, 1

assert blinds.capacity == BLINDS and len(frames) == len(gatherings) == 1 << BUFFER_BITS <= 2**20


def gain(before, after):
    """RFC 1624: what a checksum gains when a field of 32 bits changes."""
    return (before >> 16) + (before & 0xFFFF) - (after >> 16) - (after & 0xFFFF)


def merged(packet, blind, action):
    """Lines 3 to 6. The checksums follow, if the action has any field."""
    before = flipped(fields_of(packet), blind)
    parts = zip(before, fields_in(action.value), fields_in(action.projection))
    after = [field & (mask ^ 0xFFFFFFFF) | value & mask for field, value, mask in parts]
    result, gains = with_fields(packet, after), [gain(x, y) for x, y in zip(before, after)]
    if action.projection >> 32:
        at = packet.ip.offset + 10
        result.data[at : at + 2] = (packet.ip.checksum + gains[0] + gains[1]) % 0xFFFF
        if has_ports(packet):
            at = ports_at(packet) + (6 if packet.udp else 16)
            old = int(packet.data[at : at + 2])
            new = (old + sum(gains)) % 0xFFFF
            # RFC 768: in UDP, 0 means that there is none.
            result.data[at : at + 2] = old and (new or 0xFFFF) if packet.udp else new
    return result


def release(place, action):
    if action.dummy & 1 or action.value & 0xFFFFFFFF != FORWARD:
        return DROP
    if len(frames.data(place)) < 14 or frames[place] not in blinds:
        return DROP
    packet = frames.frame(place)
    return INSIDE, merged(packet, blinds[frames[place]], action) if packet.ip else packet


def is_part():
    if not has_label() or len(peers) < 3 or not is_from(label(pkt).party):
        return False
    if label(pkt).party == 0:
        is_agreed = label(pkt).dummy == len(peers) - 1
        return label(pkt).kind == DATA and is_agreed and pkt.len >= ENVELOPE + 14
    return label(pkt).kind == SHARE and pkt.len == ENVELOPE + 32


def gather(its):
    place = its.sequence & (1 << BUFFER_BITS) - 1
    it = gatherings[place]
    if its.sequence > it.sequence:
        it = it._replace(value=0, projection=0, sequence=its.sequence, parties=0, dummy=0)
    elif its.sequence < it.sequence or it.parties >> its.party & 1:
        return DROP
    it = it._replace(parties=it.parties | 1 << its.party)
    if its.party == 0:
        frames.put(place, pkt.data[ENVELOPE:], its.blind)
    else:
        value, projection = it.value ^ int(pkt.data[58:74]), it.projection ^ int(pkt.data[74:90])
        it = it._replace(value=value, projection=projection, dummy=it.dummy ^ its.dummy)
    gatherings[place] = it
    return release(place, it) if it.parties == (1 << min(len(peers), 9)) - 1 else DROP


def nf_control(msg):
    keep_blinds(blinds, msg)


if port != CLOUD:
    return DROP
return gather(label(pkt)) if is_part() else ignore()
