"""Frames cross unchanged. None is dropped unless there are signatures."""

from state import signatures_rules

assume(port < 2)
if out.dropped:
    assert len(signatures_rules) > 0
else:
    return port ^ 1, pkt
