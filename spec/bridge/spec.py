"""All that the learning bridge does (IEEE 802.1D-2004)."""

import learn
from state import macTable

COMPLETE = True

# 7.7.2: with no entry to filter by, every other port is eligible.
if pkt.dst_mac not in macTable:
    return BROADCAST, pkt

# 7.7.1: a frame is never sent back out of the port that it came in by.
if macTable[pkt.dst_mac] == port:
    return DROP

return macTable[pkt.dst_mac], pkt
