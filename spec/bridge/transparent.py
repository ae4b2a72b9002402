"""The bridge changes no byte, and makes no frame of its own."""

assert not out.emitted
if not out.dropped:
    assert out.pkt == pkt
