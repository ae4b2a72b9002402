"""Alert and Log, whose records are as docs/sblocks/format.md gives them."""

import rates

ALERT, QUOTE = 1, 2


def report(kind, element, alarm, flow):
    marks = bytes([1, kind, element, alarm[0]]) + alarm[1].to_bytes(4) + flow.to_bytes(8)
    addresses = bytes([IP_VERSION, IP_PROTOCOL]) + SRC.to_bytes(16) + DST.to_bytes(16)
    return marks + addresses + SRC_PORT.to_bytes(2) + DST_PORT.to_bytes(2) + pkt.len.to_bytes(2)


def alert(alarm, flow, due, limit, element):
    if rate_limit(due, limit) == USUAL:
        log(report(ALERT, element, alarm, flow))
    return USUAL


def log_frame(alarm, flow, element):
    log(report(QUOTE, element, alarm, flow) + pkt.data[0 : min(pkt.len, 96)])
    return USUAL
