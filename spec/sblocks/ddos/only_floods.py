"""Frames cross unchanged. Nothing outbound is held back, and nor is TCP that is open."""

ip = pkt.ip if pkt.ip else pkt.ip6
if port == 0 or (port == 1 and not ip):
    return 1 - port, pkt
if port == 1 and ip.tcp and ip.tcp.enclosed and pkt.data[ip.tcp.offset + 13] & 0x12 != 0x02:
    return 0, pkt
if not out.dropped:
    assert port == 1 and out.ports == {0} and out.pkt.data == pkt.data
