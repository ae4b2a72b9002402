"""What is always true of products and quotients, and needs no multiplier to say.

The gates leave them free. With these facts they still decide most of what an NF does with a rate.
"""

from collections.abc import Callable, Iterator

from vigil.validator.blasting import is_nonlinear
from vigil.validator.models import Substitution, as_they_are, subterms
from vigil.validator.terms import Term, all_of, eq, unknown, within

_WIDTHS = (32, 40, 48)  # bits


def facts_of(product: Term) -> Iterator[Term]:
    if product.op != "mul":
        return
    a, b = product.args
    is_zero = eq(a, 0) | eq(b, 0)
    yield eq(is_zero, eq(product, 0))
    yield is_zero | eq(product < 0, ~eq(a < 0, b < 0))
    for one, other in ((a, b), (b, a)):  # so that it is seen not to wrap around
        for most in (1 << width for width in _WIDTHS if 1 << width < max(one.hi, -one.lo)):
            limit = most * max(other.hi, -other.lo)
            yield ~within(one, -most, most) | within(product, -limit, limit)


def facts_between(a: Term, b: Term, equal: Callable[[Term, Term], Term]) -> Iterator[Term]:
    """Equal operands give equal results, and quotients keep the order of what is divided."""
    if a.op != b.op:
        return
    for operands in (b.args, b.args[::-1])[: 1 + (a.op == "mul")]:
        yield ~all_of(map(equal, a.args, operands)) | eq(a, b)
    if a.op == "div" and a.args[1] is b.args[1]:
        yield (a.args[0] > b.args[0]) | (a <= b)
        yield (b.args[0] > a.args[0]) | (b <= a)


def without_products(condition: Term) -> Substitution:
    """Puts an unknown for each test that rests on a product or quotient. That only adds models."""
    whole, resting = as_they_are(condition), set[Term]()
    tests = {}
    for term in subterms([condition], whole):
        if is_nonlinear(term) or not resting.isdisjoint(term.args):
            if term.op in ("le", "eq"):
                tests[term] = unknown(f"test of a product #{term.serial}", 0, 1)
            else:
                resting.add(term)
    (change := Substitution({})).fix(tests)
    return change
