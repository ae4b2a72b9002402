"""The bridge ages its entries, and learns where each frame came from (IEEE 802.1D-2004)."""

from state import macTable


def is_group(mac):
    # IEEE 802, 8.2: the least significant bit of the first octet.
    return mac >> 40 & 1


# 7.9.2: an entry is removed once the ageing time has passed since it was last updated.
macTable.expireOlder(now - EXP_TIME)

# 7.8: an entry is created or updated for an individual source address, if there is room.
if not is_group(pkt.src_mac):
    macTable[pkt.src_mac] = (port, now)
