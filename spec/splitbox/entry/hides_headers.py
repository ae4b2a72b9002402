"""Only the client is sent a frame. All else is a probe of one size, which holds the frame's block,
or a dummy's, under its blind."""

from state import blinds, peers
from ..wire import *

if out.dropped:
    assert not out.emitted or (len(out.emitted) == 1 and pkt.arp and out.emitted[0].arp)
else:
    assert out.pkt.data[30:34] == peers[0].address
    x = filled(block_of(pkt), out.draws[1] << 64 | out.draws[2])
    dummy = x ^ (out.draws[3] << 64 | out.draws[0] >> 32 << 32) if len(out.draws) > 3 else x
    first, last = out.emitted[0], out.emitted[-1]
    for probe in (first, last):
        blind = blinds[label(probe).blind]
        assert probe.data[58:74] == x ^ blind or probe.data[58:74] == dummy ^ blind
    for sent in out.emitted:
        assert sent.len >= ENVELOPE + 14
        if label(sent).kind == PROBE:
            assert sent.len == ENVELOPE + 16
            assert sent.data[46:74] == first.data[46:74] or sent.data[46:74] == last.data[46:74]
        else:
            assert sent.data[30:34] == peers[0].address
