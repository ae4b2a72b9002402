"""A frame for a station heard from lately goes to one port at most."""

from state import macTable

if pkt.dst_mac in macTable and now - macTable.stamp(pkt.dst_mac) <= EXP_TIME:
    assert len(out.ports) <= 1
