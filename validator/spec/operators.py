"""Python's operators on spec values."""

import ast
import operator
from collections.abc import Callable

from vigil.validator import bits
from vigil.validator.spec.regions import Region, as_bytes, joined, literal
from vigil.validator.spec.run import Run
from vigil.validator.spec.values import (
    FREE,
    NONE,
    Keyword,
    Record,
    Value,
    as_object,
    constant,
    contains,
    each,
    equal,
    number,
    truth,
)
from vigil.validator.terms import TRUE, Term, clamp, const, nonzero

MOST_BITS = 8192
_MOST_ITEMS = 65536
_PLAIN: dict[type[ast.AST], Callable[[Term, Term], Term]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitAnd: lambda a, b: bits.bitwise("bitand", a, b),
    ast.BitOr: lambda a, b: bits.bitwise("bitor", a, b),
    ast.BitXor: lambda a, b: bits.bitwise("bitxor", a, b),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def _arithmetic(run: Run, op: ast.operator, a: Term, b: Term) -> Term:
    too_large = run.error(f"this can need more than {MOST_BITS} bits", "bound it with & or %")
    match op:
        case ast.FloorDiv() | ast.Mod():
            run.require(nonzero(b), "the spec divides by zero")
            result = bits.divide_floor(a, b)[isinstance(op, ast.Mod)]
        case ast.LShift() | ast.RShift():
            run.require(b >= 0, "the spec shifts by a negative count")
            if isinstance(op, ast.RShift):
                return bits.shift_right(a, clamp(b, 0, bits.signed_width(a)))
            if b.hi > MOST_BITS:
                raise too_large
            result = bits.shift_left(a, clamp(b, 0, MOST_BITS))
        case ast.Pow() if a is const(2):
            return _arithmetic(run, ast.LShift(), TRUE, b)
        case ast.Pow():
            power = constant(run, b, "an exponent")
            if power < 0:
                raise run.error("specs have only integers", "divide with `//`")
            if power * max(bits.signed_width(a) - 1, 1) > MOST_BITS:
                raise too_large
            result = TRUE
            for _ in range(power):
                result *= a
        case _:
            result = _PLAIN[type(op)](a, b)
    if bits.signed_width(result) > MOST_BITS + 2:
        raise too_large
    return result


def binary(run: Run, op: ast.operator, left: Value, right: Value) -> Value:
    def apply(a: Value, b: Value) -> Value:
        match op, a, b:
            case ast.Add(), Region(), Region():
                return joined(run, as_bytes(run, a), as_bytes(run, b))
            case ast.Add(), Record(), Record():
                if len(a.values) + len(b.values) > _MOST_ITEMS:
                    raise run.error(f"a tuple may have at most {_MOST_ITEMS} items", "use fewer")
                return Record(a.values + b.values)
            case (ast.Mult(), Region() as bytes_, Term() as times) | (
                ast.Mult(),
                Term() as times,
                Region() as bytes_,
            ):
                result = literal(b"")
                for _ in range(constant(run, times, "the count by which bytes repeat")):
                    run.spend()
                    result = joined(run, result, as_bytes(run, bytes_))
                return result
        return _arithmetic(run, op, number(run, a), number(run, b))

    return each(run, left, lambda a: each(run, right, lambda b: apply(a, b)))


def unary(run: Run, op: ast.unaryop, value: Value) -> Term:
    if isinstance(op, ast.Not):
        return ~truth(run, value)
    term = number(run, value)
    return -term if isinstance(op, ast.USub) else -term - 1 if isinstance(op, ast.Invert) else term


def _identical(run: Run, value: Value, keyword: Value) -> Value:
    if not isinstance(keyword, Keyword):
        value, keyword = keyword, value
    if not isinstance(keyword, Keyword):
        raise run.error("`is` compares only with None, DROP and BROADCAST", "use `==`")
    if keyword is NONE:
        return as_object(value).absent(run)
    return const(value is FREE) if keyword is FREE else equal(run, value, keyword)


def compare(run: Run, op: ast.cmpop, left: Value, right: Value) -> Term:
    match op:
        case ast.Eq() | ast.NotEq():
            result = equal(run, left, right)
        case ast.In() | ast.NotIn():
            result = contains(run, right, left)
        case ast.Is() | ast.IsNot():
            same = each(run, left, lambda a: each(run, right, lambda b: _identical(run, a, b)))
            result = truth(run, same)
        case _:
            if isinstance(left, Region) and isinstance(right, Region):
                raise run.error("bytes have no order here", "compare them as int(...)")
            return _PLAIN[type(op)](number(run, left), number(run, right))
    return ~result if isinstance(op, ast.NotEq | ast.NotIn | ast.IsNot) else result
