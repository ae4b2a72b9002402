"""A frame leaves only with the last of its packet's parts: the entry's, and one from each
processor. A part that has come before, or belongs to an older packet, completes nothing."""

from state import gatherings, peers
from ..wire import *

if not out.dropped:
    assert pkt.len >= ENVELOPE and 3 <= len(peers) <= 1 + MOST_PROCESSORS
    its = label(pkt)
    before = gatherings[its.sequence & (1 << BUFFER_BITS) - 1]
    assert before.sequence == its.sequence and its.party < len(peers)
    assert pkt.data[26:30] == peers[its.party].address
    assert before.parties == (1 << min(len(peers), 9)) - 1 - (1 << its.party)
assert not out.emitted or (len(out.emitted) == 1 and out.emitted[0].arp)
