"""Of all the counterexamples to a claim, finds one that is easy to read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from vigil.validator import real_sums, world
from vigil.validator.bits import shift_right
from vigil.validator.buffers import Computed
from vigil.validator.detours import Question, with_fewer_products
from vigil.validator.digests import with_real_values
from vigil.validator.errors import UndecidedError
from vigil.validator.hops import walks_far, with_few_hops
from vigil.validator.interface import (
    FRAME_BYTE,
    FRAME_LENGTH,
    MESSAGE_BYTE,
    MESSAGE_LENGTH,
    NOW,
    PORT,
    Interface,
    TableType,
)
from vigil.validator.models import applications, subterms
from vigil.validator.obligations import Comparison
from vigil.validator.search import Search, Witness
from vigil.validator.structures import LPM
from vigil.validator.tables import Table
from vigil.validator.terms import Term, all_equal, all_of, any_of, const, eq, total

_PATIENCE, _MOST_BLANKED, _MOST_CHECKS = 1.0, 100, 5000


def _real_routes(kind: TableType, uses: world.Uses) -> Iterator[Term]:
    """Proofs take an lpm as any function of addresses, but an example needs routes that make it."""
    table = Table.at_start(kind)
    found = [(key[0], table.entry(key)) for key in world.keys_in(uses, kind)]
    facts = []
    for (a, first), (b, second) in permutations(found, 2):
        covers = any_of(
            eq(first.extra, 32 - n) & eq(shift_right(a, const(n)), shift_right(b, const(n)))
            for n in range(33)
        )
        same = eq(second.extra, first.extra) & all_equal(first.value, second.value)
        facts += [
            ~(first.present & covers) | second.present & (same | (second.extra > first.extra))
        ]
    yield all_of(facts)
    yield table.size >= total(entry.present for _, entry in found)


def _at_once(*wishes: Term) -> tuple[Term, ...]:
    """If one search meets them all, they need none each."""
    return all_of(wishes), *wishes


def _wishes(interface: Interface, condition: Term) -> Iterator[Term]:
    """In order of importance: real routes, usual settings, few entries, and an everyday frame."""
    for kind in interface.tables:
        yield from _real_routes(kind, applications([condition])) if kind.structure is LPM else ()
    yield from (eq(setting.value, setting.default) for setting in interface.settings[:1])
    yield from (world.holds_only(kind, ()) for kind in interface.tables)
    usual = [eq(setting.value, setting.default) for setting in interface.settings]
    yield all_of(usual)
    for setting, default in zip(interface.settings, usual, strict=True):
        yield from (default, default | (setting.value <= 4))
    for kind in (kind for kind in interface.tables if kind.structure.framed):
        lengths = applications([condition]).get(Table.at_start(kind).start.extra, ())
        yield from (all_of(length <= most for length in lengths) for most in (14, 128))
    yield from (eq(FRAME_LENGTH, 60), FRAME_LENGTH <= 128, FRAME_LENGTH <= 1514)
    yield from _at_once(MESSAGE_LENGTH <= 16, eq(PORT, 0), eq(NOW, 10**9), NOW <= 3600 * 10**9)
    frame, used = Computed(FRAME_BYTE), set(subterms([condition]))
    yield from _at_once(*(eq(frame.read_big(at, 6), 0x020000000002 - at // 6) for at in (6, 0)))
    if FRAME_BYTE(12) in used and any(t.param == FRAME_BYTE and t.args[0].lo == 14 for t in used):
        ipv4 = eq(frame.read_big(12, 3), 0x080045)
        fields: list[tuple[int, int, Term | int]] = [(16, 2, FRAME_LENGTH - 14), (22, 1, 64)]
        fields += [(26, 4, 0xC0000201), (30, 4, 0xC6336401)]
        yield from _at_once(ipv4, *(ipv4 & eq(frame.read_big(at, n), x) for at, n, x in fields))


def _with_short_walk(whole: Question, found: Witness) -> Question:
    cuts = with_few_hops(whole.condition) if walks_far(whole.condition) else ()
    short = (whole.after(*cut) for cut in cuts)
    return next((each for each in short if found.model(each.condition)), whole)


def _fillers(witness: Witness) -> int:
    return sum(t.filler_count for t in witness.tables if not t.kind.structure.always_full)


def simplest(
    search: Search, needed: Term, comparisons: Sequence[Comparison], found: Witness
) -> Witness:
    short = _with_short_walk(Question(needed, comparisons), found)
    search = replace(search, most_checks=_MOST_CHECKS)  # an example so large is no simpler
    for wish in _wishes(search.interface, short.condition):
        wished = replace(short, condition=short.condition & wish)
        if found.model(wish):
            short = wished
            continue
        try:
            better = search.find(wished.condition, short.comparisons, _PATIENCE, True)
        except UndecidedError:
            short = with_fewer_products(search, short, found.model)
            continue
        is_simpler = better is not None and _fillers(better) <= max(_fillers(found), 4)
        if better and is_simpler and search.respects(better, needed, comparisons):
            short, found = wished, better
    model = found.model
    for function in (FRAME_BYTE, MESSAGE_BYTE):
        places = [at for (at,), value in model.points.get(function, {}).items() if value]
        for place in places[:_MOST_BLANKED]:
            trial = real_sums.summed(model.with_cells({(function, place): 0}))
            model = trial if trial(short.condition & needed) else model
    blank = Witness(with_real_values(model, needed), found.tables)  # which matter more than wishes
    return blank if search.respects(blank, needed, comparisons) else found
