"""No traffic can stop a broadcast or multicast from reaching every other port."""

import learn
from state import macTable

invariant(all(not is_group(station) for station in macTable))

if is_group(pkt.dst_mac):
    return BROADCAST, pkt
