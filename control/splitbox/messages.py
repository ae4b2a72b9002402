"""The messages that put a bundle into its node. A node holds two generations at once."""

import struct
from collections.abc import Iterator

from vigil.control.splitbox.dealing import BLOCK, HASH, Bundle
from vigil.control.splitbox.model import (
    HASHES_AT_ONCE,
    MOST_BLINDS,
    MOST_HASHES,
    MOST_NODES,
    hashes_in_a_row,
)

GENERATIONS = 2**32 // MOST_BLINDS  # then their numbers come round again
_SET_BLIND, _FORGET_BLIND, _USE_BLINDS, _SET_NODE, _SET_HASHES = range(1, 6)
_HEAD = struct.Struct(">BI")


def _first_blind(generation: int) -> int:
    return generation % GENERATIONS * MOST_BLINDS


def loading(bundle: Bundle) -> Iterator[bytes]:
    """It takes the place of the generation before the last. A blind comes after all it needs."""
    half, first = bundle.generation % 2, _first_blind(bundle.generation)
    for at in range(len(bundle.blinds or bundle.rows)):
        yield _HEAD.pack(_FORGET_BLIND, _first_blind(bundle.generation - 2) + at)
    for at, blind in enumerate(bundle.blinds):
        yield _HEAD.pack(_SET_BLIND, first + at) + blind
    root, stride = half * MOST_NODES, hashes_in_a_row(len(bundle.nodes))
    for at, node in enumerate(bundle.nodes):
        yield _HEAD.pack(_SET_NODE, root + at) + node
    for at, row in enumerate(bundle.rows):
        start, hashes = half * MOST_HASHES + at * stride, row[BLOCK:].ljust(stride * HASH, b"\0")
        for done in range(0, stride, HASHES_AT_ONCE):
            some = hashes[done * HASH : (done + HASHES_AT_ONCE) * HASH]
            yield _HEAD.pack(_SET_HASHES, start + done) + some
        yield _HEAD.pack(_SET_BLIND, first + at) + row[:BLOCK] + struct.pack(">II", root, start)


def using(entry: Bundle) -> bytes:
    """For the entry, once every party has loaded its bundle."""
    first = _first_blind(entry.generation)
    return _HEAD.pack(_USE_BLINDS, first) + ((first + len(entry.blinds)) % 2**32).to_bytes(4)
