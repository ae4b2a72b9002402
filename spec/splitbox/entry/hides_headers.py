"""A processor is sent one size of datagram, and of a real packet only its block under a blind. The
frame goes to the client alone."""

from state import blinds, peers
from ..wire import *

if port == 1 and not out.dropped:
    assert out.pkt.data[30:34] == peers[0].address
    for sent in out.emitted:
        assert sent.len >= ENVELOPE + 14
        if label(sent).kind == PROBE:
            assert sent.len == ENVELOPE + 16
        else:
            assert sent.data[30:34] == peers[0].address
    if len(out.emitted) == len(peers) - 1:  # there is no dummy
        first, x = out.emitted[0], filled(block_of(pkt), out.draws[1] << 64 | out.draws[2])
        assert first.data[58:74] == x ^ blinds[label(first).blind]
