"""Algorithms 2 to 5: new blinds, hashes and shares, and what each party gets of them."""

import secrets
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import xor

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from vigil.control.splitbox.model import CLIENT, ENTRY, Box, Node

BLOCK, HASH = 16, 8  # bytes
_HASH_KEY = b"SplitBox" + bytes(8)
_NODE = struct.Struct(">16s16s16sII")


@dataclass(frozen=True)
class Bundle:
    """All that one party is told."""

    party: str
    deal: bytes  # random, and the same in the bundles that belong together
    generation: int
    blinds: tuple[bytes, ...] = ()  # the entry's and the client's
    nodes: tuple[bytes, ...] = ()  # a processor's: each mask, with its shares and its children
    rows: tuple[bytes, ...] = ()  # a processor's: for each blind a salt, and a hash for each node
    box: Box | None = None  # the client's


@dataclass(frozen=True)
class Deal:
    bundles: tuple[Bundle, ...]  # in the order of the box's parties

    @property
    def box(self) -> Box:
        assert self.bundles[-1].box
        return self.bundles[-1].box

    @property
    def generation(self) -> int:
        return self.bundles[0].generation


def _row(tree: Sequence[Node], blind: bytes) -> bytes:
    """Algorithm 3, for one blind."""
    pad, salt = int.from_bytes(blind), secrets.randbits(8 * BLOCK)
    blocks = b"".join([(it.match ^ pad & it.mask ^ salt).to_bytes(BLOCK) for it in tree])
    whole = Cipher(algorithms.AES(_HASH_KEY), modes.ECB()).encryptor().update(blocks)
    return salt.to_bytes(BLOCK) + memoryview(whole).cast("Q")[::2].tobytes()


def _shares(secret: int, count: int) -> list[bytes]:
    others = [secrets.randbits(8 * BLOCK) for _ in range(count - 1)]
    return [it.to_bytes(BLOCK) for it in (*others, reduce(xor, others, secret))]


def _split(node: Node, count: int) -> Iterator[bytes]:
    """Algorithms 4 and 5: the node as each processor has it."""
    for shares in zip(_shares(node.value, count), _shares(node.projection, count), strict=True):
        yield _NODE.pack(node.mask.to_bytes(BLOCK), *shares, node.yes, node.no)


def deal(box: Box, generation: int = 0) -> Deal:
    blank = Bundle(ENTRY, secrets.token_bytes(BLOCK), generation)
    blinds = tuple(secrets.token_bytes(BLOCK) for _ in range(box.blinds))
    rows = tuple(_row(box.tree, blind) for blind in blinds)
    trees = zip(*(_split(node, box.processors) for node in box.tree), strict=True)
    processors = (
        replace(blank, party=party, nodes=nodes, rows=rows)
        for party, nodes in zip(box.parties[1:-1], trees, strict=True)
    )
    entry = replace(blank, blinds=blinds)
    return Deal((entry, *processors, replace(entry, party=CLIENT, box=box)))
