"""A box's rule tree, over the block of 128 bits that docs/splitbox/format.md describes."""

from dataclasses import dataclass
from typing import NamedTuple

from vigil.toolchain.values import SECOND

IS_IPV4, HAS_PORTS, HAS_DETAIL, IS_FRAGMENT, IS_LATER_FRAGMENT = 1, 2, 4, 8, 16
IS_ARP, IS_IPV6, FORWARD = 32, 64, 128
ICMP, TCP, UDP = 1, 6, 17
LEAF = 0xFFFFFFFF
MOST_PROCESSORS, MOST_ON_A_PATH = 8, 128  # as the nodes are proved
MOST_NODES, MOST_BLINDS, MOST_HASHES = 4096, 65536, 1 << 20  # a node has room for twice these
HASHES_AT_ONCE = 8
ENTRY, CLIENT = "entry", "client"


class Pattern(NamedTuple):
    """Some bits of a block, with values for them: what a match asks, or an action sets."""

    mask: int = 0
    value: int = 0

    def joined(self, other: "Pattern") -> "Pattern":
        if (self.value ^ other.value) & self.mask & other.mask:
            raise ValueError("no packet is all of that")
        return Pattern(self.mask | other.mask, self.value | other.value)


@dataclass(frozen=True)
class Field:
    name: str
    start: int  # from the block's low end
    width: int

    def prefix(self, value: int, length: int) -> Pattern:
        mask = (1 << length) - 1 << self.width - length
        return Pattern(mask << self.start, (value & mask) << self.start)

    def exactly(self, value: int) -> Pattern:
        return self.prefix(value, self.width)

    @property
    def mask(self) -> int:
        return self.exactly(0).mask


SOURCE, TARGET = Field("source address", 96, 32), Field("destination address", 64, 32)
SOURCE_PORT, TARGET_PORT = Field("source port", 48, 16), Field("destination port", 32, 16)
PROTOCOL, DETAIL = Field("protocol", 24, 8), Field("detail", 16, 8)
WRITABLE = SOURCE, TARGET, SOURCE_PORT, TARGET_PORT


@dataclass(frozen=True)
class Node:
    """On a match its action is taken, and `yes` is next. Children come after their parents."""

    mask: int
    match: int
    projection: int
    value: int
    yes: int
    no: int


@dataclass(frozen=True)
class Box:
    """All that the client knows, but for the blinds."""

    name: str
    tree: tuple[Node, ...]
    processors: int = 2
    blinds: int = 1024
    dummies: int = 0  # for every 256 frames
    renewal: int | None = 60 * SECOND

    @property
    def parties(self) -> tuple[str, ...]:
        return (ENTRY, *(f"processor-{at + 1}" for at in range(self.processors)), CLIENT)


def hashes_in_a_row(nodes: int) -> int:
    return -(-nodes // HASHES_AT_ONCE) * HASHES_AT_ONCE
