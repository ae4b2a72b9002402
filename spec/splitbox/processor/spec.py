"""All that a processor does: Algorithms 8 to 10, for every tree, to a depth of 128 matches."""

from state import hashes, nodes, rows
from ..node import *

CLIENT, ENTRY = 0, 1

assert rows.capacity == BLINDS and len(nodes) == NODES <= 2**24 and len(hashes) == HASHES <= 2**30


def traverse(row, blinded):
    value, projection, at = 0, 0, 0
    for _ in range(MOST_MATCHES):
        if row.root + at >= len(nodes) or row.hashes + at >= len(hashes):
            break
        node, wanted = nodes[row.root + at], hashes[row.hashes + at]
        at = node.no
        if hashed(blinded & node.mask ^ row.salt) == wanted:
            value, projection, at = value ^ node.value, projection ^ node.projection, node.yes
    return value.to_bytes(16) + projection.to_bytes(16)


def nf_control(msg):
    number = int(msg[1:5]) if len(msg) >= 5 else 0
    if is_message(msg, SET_BLIND, 4 + 24):
        rows[number] = int(msg[5:21]), int(msg[21:25]), int(msg[25:29])
    elif is_message(msg, FORGET_BLIND, 4):
        del rows[number]
    elif is_message(msg, SET_NODE, 4 + 56) and number < NODES:
        blocks = int(msg[5:21]), int(msg[21:37]), int(msg[37:53])
        nodes[number] = blocks + (int(msg[53:57]), int(msg[57:61]))
    elif is_message(msg, SET_HASHES, 4 + 64) and number + 8 <= HASHES:
        for at in range(8):
            hashes[number + at] = int(msg[5 + 8 * at : 13 + 8 * at])


if not (has_label() and label(pkt).kind == PROBE and pkt.len == ENVELOPE + 16 and is_from(ENTRY)):
    return ignore()
if label(pkt).blind in rows:
    shares = traverse(rows[label(pkt).blind], int(pkt.data[ENVELOPE : ENVELOPE + 16]))
    emit(port, datagram(CLIENT, bytes([1, SHARE]) + pkt.data[44:ENVELOPE] + shares))
return DROP
