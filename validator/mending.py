"""Makes a model's checksums what it takes them to be, with bytes that nothing else needs.

This is only a guess at a real model, and whoever asks must check it. It spares the solver the sums.
"""

from collections.abc import Iterator, Sequence

from vigil.validator.interface import FRAME_BYTE, MESSAGE_BYTE
from vigil.validator.models import Model, reasons
from vigil.validator.prefix_sums import prefix_sum
from vigil.validator.real_sums import SIDES, summed
from vigil.validator.residues import MODULUS, OutlineModel, is_residue
from vigil.validator.terms import Function, Term

Cell = tuple[Function, int]


def _cells(terms: Sequence[Term], model: Model) -> Iterator[Cell]:
    for term in terms:
        if term.op == "apply" and term.param in (FRAME_BYTE, MESSAGE_BYTE):
            yield term.param, model(term.args[0])


def _mend(model: Model, residue: Term, wanted: int, free: Sequence[Cell]) -> dict[Cell, int]:
    """Values for the two bytes of a word."""
    for function, at in free:
        if at % 2 == 0 and (function, at + 1) in free:
            high, low = (function, at), (function, at + 1)
            base, plus_one = (summed(model.with_cells({high: 0, low: n}))(residue) for n in (0, 1))
            if (step := (plus_one - base) % MODULUS) in (1, 256, MODULUS - 1, MODULUS - 256):
                word = (wanted - base) * pow(step, -1, MODULUS) % MODULUS
                return {high: word >> 8, low: word & 255}
    return {}


def _word_is_in(cell: Cell, cells: set[Cell]) -> bool:
    return cell in cells or (cell[0], cell[1] ^ 1) in cells


def mended(rough: OutlineModel, needed: Sequence[Term]) -> Model:
    """Sums that are to be 0 go first, and of those a payload's last, since it covers the others."""
    model, used = summed(Model(rough.points)), set(_cells(needed, rough))
    parts = {term: reasons(term, rough) for term in needed if is_residue(term)}
    prefix_sums, taken = {prefix_sum(*side) for side in SIDES}, set[Cell]()

    def turn(residue: Term) -> tuple[bool, bool]:
        uses = (term.param for term in parts[residue] if term.op == "apply")
        return rough(residue) != 0, not prefix_sums.isdisjoint(uses)

    for residue in sorted(parts, key=turn):
        cells = set(_cells(parts[residue], rough))
        if model(residue) != rough(residue):
            # A byte that a condition reads may still have room to change, the later the likelier.
            free = cells - used if rough(residue) else cells
            order = sorted(free - taken, key=lambda cell: (_word_is_in(cell, used), -cell[1]))
            model = summed(model.with_cells(_mend(model, residue, rough(residue), order)))
        taken |= cells
    return model
