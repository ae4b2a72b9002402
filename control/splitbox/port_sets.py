"""Decides whether a port is in a set, by few tests of its prefixes.

The paper tries a range's prefixes one by one, which takes up to 30 matches. Halving takes 6 or so.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vigil.control.classes import Span

Prefix = tuple[int, int]  # its first port, and its length
_Region = tuple[Prefix | None, bool]  # with whether it is in the set
_BITS = 16


@dataclass(frozen=True)
class Question:
    prefix: Prefix
    yes: "Question | bool"
    no: "Question | bool"


def _regions(spans: Sequence[Span], first: int = 0, length: int = 0) -> Iterator[_Region]:
    """The widest prefixes that lie wholly in the set, or wholly outside it."""
    size = 1 << _BITS - length
    near = [(low, high) for low, high in spans if low < first + size and high >= first]
    if not near or (near[0][0] <= first and near[0][1] >= first + size - 1):
        yield (first, length), bool(near)
    else:
        yield from _regions(near, first, length + 1)
        yield from _regions(near, first + size // 2, length + 1)


def _around(prefix: Prefix | None) -> list[Prefix]:
    first, length = prefix or (0, -1)
    return [(first >> _BITS - at << _BITS - at, at) for at in range(length + 1)]


def _ask(regions: Sequence[_Region]) -> Question | bool:
    totals = Counter(answer for _, answer in regions)
    if len(totals) == 1:
        return regions[0][1]
    counts = Counter((wider, answer) for prefix, answer in regions for wider in _around(prefix))

    def cost(prefix: Prefix) -> tuple[int, ...]:
        inside = [counts[prefix, answer] for answer in (False, True)]
        sides = inside, [totals[False] - inside[0], totals[True] - inside[1]]
        left = [min(side) for side in sides]  # so many more questions would do
        return not sum(sides[1]), max(left), sum(left), max(map(sum, sides)), -prefix[1]

    best = min(dict.fromkeys(prefix for prefix, _ in counts), key=cost)
    inside = [it for it in regions if best in _around(it[0])]
    return Question(best, _ask(inside), _ask([it for it in regions if best not in _around(it[0])]))


def questions(spans: Sequence[Span]) -> Question | bool:
    """For sorted spans that do not touch. A packet that says no to all is not in the set."""
    return _ask([*_regions(spans), (None, False)])
