"""Sums of many of an input's bytes, as differences of two unknown functions.

For each side, 0 or 1, a function gives the sum of the bytes below a place whose own places are
even, or odd. real_sums.py ties them to the bytes.
"""

from vigil.validator.bits import bits, divide_floor, wrap
from vigil.validator.terms import Function, Term, addends, clamp, const, ite, linear

PLACES = 1 << 14  # an input has no byte below 0, or from here on


def prefix_sum(byte: Function, side: int) -> Function:
    return Function(f"{byte.name}'s {('even', 'odd')[side]} sum", 0, 255 * PLACES // 2)


def sum_between(byte: Function, side: int, start: Term, end: Term) -> Term:
    """The sum of one side's bytes in [start, end)."""
    below = prefix_sum(byte, side)
    return below(clamp(end, 0, PLACES)) - below(clamp(start, 0, PLACES))


def places_between(side: int, start: Term, end: Term) -> Term:
    """How many of the places in [start, end) are one side's."""
    low, high = (divide_floor(place + 1 - side, const(2))[0] for place in (start, end))
    return high - low


def parity(term: Term, depth: int = 6) -> Term:
    """term % 2. Most offsets are even by their form, which this looks into."""
    match term.op if depth else "":
        case "sum":
            pairs, constant = addends(term)
            odd = ((1, parity(atom, depth - 1)) for factor, atom in pairs if factor % 2)
            return wrap(linear(odd, constant), 1)
        case "ite":
            return ite(term.args[0], *(parity(arm, depth - 1) for arm in term.args[1:]))
        case "concat":
            return parity(term.args[0], depth - 1)
        case "bits" if term.param[0] == 0:
            return parity(term.args[0], depth - 1)
    return bits(term, 0, 1)
