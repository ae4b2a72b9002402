"""FlowID and FlowMonitor. A flow is a five-tuple, in either direction (the paper's 4.2)."""

import passage


def flow_of(is_reversed):
    ends = (DST, SRC, DST_PORT, SRC_PORT) if is_reversed else (SRC, DST, SRC_PORT, DST_PORT)
    return ends + (IP_VERSION, IP_PROTOCOL)


def either_way():
    return flow_of(SRC > DST or (SRC == DST and SRC_PORT > DST_PORT))


def flow_id(flow, flows, serial, timeout):
    if not IP_VERSION:
        return USUAL, flow
    key = either_way()
    flows.expireOlder(now - timeout)
    if key in flows:
        flows[key] = flows[key], now
    elif flows.full:
        return USUAL, NO_FLOW
    else:
        serial.value = (serial.value + 1) % 2**64
        flows[key] = serial.value, now
    return USUAL, flows[key]


def flow_monitor(alarm, flows, timeout, limit):
    if not IP_VERSION:
        return USUAL, alarm
    key = either_way()
    flows.expireOlder(now - timeout)
    packets, before = flows[key] if key in flows else (0, 0)
    after = (before + pkt.len) % 2**64
    flows[key] = ((packets + 1) % 2**64, after), now
    return flagged_if(before <= limit < after, alarm, LARGE_FLOW, 0)
