"""A frame for an unknown station goes everywhere else. This builds on `learn`."""

import learn
from state import macTable

if pkt.dst_mac not in macTable:
    return BROADCAST, pkt
