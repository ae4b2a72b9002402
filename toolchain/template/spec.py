"""What the one-way door does with every frame."""

from state import talkers

COMPLETE = True

talkers.expireOlder(now - TIMEOUT)

if port == 0:
    talkers[pkt.src_mac] = (True, now)
    return 1, pkt

if pkt.dst_mac in talkers:
    return 0, pkt

return DROP
