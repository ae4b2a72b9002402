"""Lists whose values libVig's C looks inside: rules, signatures and a filter's instructions.

A value is one number here, the same for the same bytes, so each field is some function of it. An
NF's proof lets only a list of the right type be searched or run, so that the value has that size.
"""

from collections.abc import Iterator

from vigil.toolchain.contracts import shape_of
from vigil.toolchain.libproof.clauses import Clause
from vigil.validator import rules
from vigil.validator.errors import UndecidedError
from vigil.validator.interface import TableType
from vigil.validator.models import Substitution
from vigil.validator.searching import SIGNATURE
from vigil.validator.shapes import Numbers, Shape
from vigil.validator.spec import values as spec
from vigil.validator.spec.contracts import Contract
from vigil.validator.spec.run import Run
from vigil.validator.spec.state import to_numbers
from vigil.validator.tables import Definitions
from vigil.validator.terms import Function, Term


def searches_rules(contract: Contract) -> bool:
    kinds = [it.detail or it.kind for it in contract.parameters]
    return kinds == ["Vector", rules.TRAFFIC.name]


def value_type(contract: Contract) -> Shape | None:
    if searches_rules(contract):
        return rules.RULE
    if contract.parameters[0].kind == "Signatures":  # NF_STATE lets that hold nothing else
        return SIGNATURE if contract.name in ("signatures_add", "signatures_search") else None
    named = contract.parameters[0].detail
    return shape_of(named, None) if named else None


def fields_of(value: Term, shape: Shape = rules.RULE) -> Numbers:
    scalars = enumerate(shape.scalars)
    return tuple(Function(f"{shape.name}.{at}", s.lo, s.hi)(value) for at, s in scalars)


def _matches(run: Run, value: spec.Value, traffic: spec.Value) -> spec.Value:
    return rules.matches(
        fields_of(spec.number(run, value)), to_numbers(run, rules.TRAFFIC, traffic)
    )


MATCHES = spec.Builtin("matches", _matches, (2, 2))


def first_match_goals(
    kind: TableType, promised: Term | None, result: Term | None, key: Term, table: Definitions
) -> Iterator[Clause]:
    """All that an NF's proof assumes of a first match is true of the C's result."""
    function = rules.first_match(kind)
    if promised is None or result is None or promised.param != function:
        raise UndecidedError("its contract must return a first match")
    found = Substitution({**table, function: lambda *_: result})
    yield Clause((), result <= function.hi, "its result is a position")
    yield Clause((), found(rules.axioms(kind, promised, [(key,)])), "it finds the first match")
