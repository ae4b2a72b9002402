"""Reads a packet's legs from a switch's quote of its header, as docs/sdnsec/format.md gives it."""

import struct
from dataclasses import dataclass

_LEG = struct.Struct(">3s3sH")
_FAILURES, _PREAMBLE_SIZE, _PVF_SIZE = 0x3F, 6, 8


@dataclass(frozen=True, slots=True)
class Leg:
    id: int
    seq: int
    egress: int


def legs_in(quote: bytes) -> tuple[Leg, ...]:
    """There are none if the quote ends before the PVF does. None is authentic as yet."""
    end = _PREAMBLE_SIZE + _LEG.size * ((int.from_bytes(quote[:1]) & _FAILURES) + 1)
    if len(quote) < end + _PVF_SIZE:
        return ()
    return tuple(
        Leg(int.from_bytes(route_id), int.from_bytes(seq), egress)
        for route_id, seq, egress in _LEG.iter_unpack(quote[_PREAMBLE_SIZE:end])
    )
