"""What a condition says outright, with no need for a solver."""

from vigil.validator.terms import FALSE, Term


def conjuncts(condition: Term) -> set[Term]:
    """Conditions that it is the conjunction of, at every level."""
    found, pending = set(), [condition]
    while pending:
        if (part := pending.pop()) not in found:
            found.add(part)
            pending += part.args if part.op == "and" else ()
    return found


def contradictory(condition: Term) -> bool:
    """True is certain: it says both something and its opposite."""
    parts = conjuncts(condition)
    return FALSE in parts or any(part.op == "not" and part.args[0] in parts for part in parts)
