"""A table's contract may pass keys and values on, but not look inside them.

The proof takes each for an unsigned number. An NF's may be signed, wider or a struct, so a contract
that computed with one would not mean to that NF what was proved.
"""

import ast

from vigil.validator.errors import UndecidedError
from vigil.validator.spec.contracts import Contract
from vigil.validator.structures import Structure

_PLAIN = {"full", "capacity", "admits", "index", "has_index", "key_at", "first_match", "search"}
_BYTES = {"frame", "data"}
_TIMES = {"stamp", "deadline", "lifetimes"}
_CHANGES = {"expireOlder", "expire", "append", "pop", "put", "add", "fill"}


def check_opaque(contract: Contract, structure: Structure) -> None:
    table = contract.parameters[0].name
    given = {p.name for p in contract.parameters if p.kind in ("Key", "Value")}
    outputs = {p.name for p in contract.parameters if p.kind == "Out"}
    parents = {c: p for p in ast.walk(contract.definition.node) for c in ast.iter_child_nodes(p)}

    def is_opaque(node: ast.AST) -> bool:
        match node:
            case ast.Name(name):
                return name in given
            case ast.Subscript(ast.Name(name), _, ast.Load()):
                return name == table
            case ast.Attribute(ast.Name(name), "key_at"):
                return name == table and not isinstance(parents[node], ast.Call)
            case ast.Call(ast.Attribute(ast.Name(name), "key_at")):
                return name == table
        return False

    def is_passed_on(node: ast.AST) -> bool:
        match parent := parents[node]:
            case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name(name)]):
                return name == table
            case ast.Subscript(ast.Name(name), inside):
                return name == table and inside is node
            case ast.Call(ast.Attribute(ast.Name(name))):
                return name == table or name in outputs
            case ast.Assign([ast.Subscript(ast.Name(name))]):
                return name == table
            case ast.Tuple([first, _]):
                return first is node and is_passed_on(parent)
        return False

    def hides_its_entries(node: ast.AST) -> bool:
        match parents[node]:
            case ast.Attribute(_, name):
                return name in _PLAIN | _BYTES | _TIMES | _CHANGES
            case ast.Compare(_, [ast.In() | ast.NotIn()]):
                return not structure.dense  # where `in` compares values
            case (
                ast.Subscript() | ast.Assert() | ast.UnaryOp(ast.Not()) | ast.Call(ast.Name("len"))
            ):
                return True
        return False

    for node in parents:
        is_table = isinstance(node, ast.Name) and node.id == table
        if (is_table and not hides_its_entries(node)) or (
            is_opaque(node) and not is_passed_on(node)
        ):
            raise UndecidedError(f"its contract looks inside `{ast.unparse(node)}`")
