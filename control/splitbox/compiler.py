"""From a rule file to a box, with a warning of each match that a processor could guess."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from vigil.control.splitbox.model import IS_IPV4, MOST_HASHES, TARGET_PORT, Box, hashes_in_a_row
from vigil.control.splitbox.overlap import refuse_overlap
from vigil.control.splitbox.rules import read_rules
from vigil.control.splitbox.tree import Tree, grow
from vigil.validator.errors import InputError, Location

_WIDE = 64  # bits of addresses and ports; a hash is no harder than that to undo


@dataclass(frozen=True)
class Compiled:
    box: Box
    depth: int
    warnings: tuple[tuple[Location, str], ...]


def _warnings(tree: Tree) -> Iterator[tuple[Location, str]]:
    narrowest: dict[Location, int] = {}
    for node, where in zip(tree.nodes, tree.places, strict=True):
        if node.mask & ~IS_IPV4 and (node.mask >> TARGET_PORT.start).bit_count() < _WIDE:
            narrowest[where] = min((node.mask & ~IS_IPV4).bit_count(), narrowest.get(where, 128))
    for where, width in narrowest.items():
        yield where, f"this match is narrow enough for a processor to guess: it has {width} bits"
    yield from ((where, "no packet gets as far as this rule") for where in tree.unreached)


def compile_rules(path: Path, processors: int | None = None) -> Compiled:
    rules = read_rules(path)
    tree = grow(rules.top)
    box = Box(tree=tree.nodes, **rules.settings)
    box = replace(box, processors=processors or box.processors)
    if box.blinds > (most := MOST_HASHES // hashes_in_a_row(len(tree.nodes))):
        message = f"{len(tree.nodes)} matches under {box.blinds} blinds make too many hashes"
        where = rules.once.get("`blinds`", Location(str(path)))
        raise InputError(message, where, f"write `blinds {most}`, or fewer")
    refuse_overlap(tree)
    return Compiled(box, tree.depth, tuple(sorted(_warnings(tree))))
