"""Respells a variable `x` as `*p`, with `p = &x`, where clang would fold away its address's use.

Both mean the same, and the optimiser makes them the same. But clang cannot see through the second.
So it keeps the step into an array at offset 0 of a global, and a write to a const local through a
cast no longer looks like that local's initialiser.

A declaration that every path skips also gets a label, without which clang does not describe it.
"""

from collections.abc import Iterator
from typing import Any

from vigil.toolchain import ir

Node = dict[str, Any]  # of clang's syntax tree
_SPELLING = b"(*({__auto_type __vigil_address = &%b; __vigil_address;}))"
_NOT_RUN = ("ConstantExpr", "StaticAssertDecl", "RecordDecl", "EnumDecl", "TypedefDecl")
_NOT_WRITTEN = ("vig_declare_", "__const.", "llvm.")  # globals that no NF names


def may_hide_arrays(module: ir.Module) -> bool:
    """Whether any global may have an array inside it. If none does, the syntax tree is spared."""
    return any(
        variable.type.kind == "struct"
        or any(member.kind in ("array", "struct") for member in variable.type.members)
        for name, variable in module.globals.items()
        if name and variable.value is not None and not name.startswith(_NOT_WRITTEN)
    )


def has_undeclared_locals(module: ir.Module) -> bool:
    entries = (function.blocks[0] for function in module.functions.values() if function.blocks)
    return any("undeclared" in instruction.flags for entry in entries for instruction in entry)


def _has_label(node: Node) -> bool:
    labelled = node.get("kind") in ("LabelStmt", "CaseStmt", "DefaultStmt")
    return labelled or any(map(_has_label, node.get("inner", ())))


def _skippable(node: Node) -> Iterator[int]:
    """The offsets of the declarations that have a label after them in their block."""
    children, labelled = node.get("inner", ()), False
    for child in reversed(children):
        if labelled and child.get("kind") == "DeclStmt":
            yield child["range"]["begin"]["offset"]
        labelled = labelled or (node.get("kind") == "CompoundStmt" and _has_label(child))
        yield from _skippable(child)


def _decays(node: Node) -> bool:
    return node.get("castKind") == "ArrayToPointerDecay"


def _is_const_pointer(node: Node) -> bool:
    """clang may put such a variable's value in the place of its name."""
    return "*const" in node["type"].get("desugaredQualType", node["type"]["qualType"])


def _root(node: Node) -> tuple[Node, bool] | None:
    """The variable that an lvalue is part of, and whether an inner array leads to that part."""
    kind, inner = node.get("kind"), node.get("inner", [])
    if kind == "DeclRefExpr":
        return (node, False) if node["referencedDecl"]["kind"].endswith("VarDecl") else None
    found = next(filter(None, map(_root, inner)), None) if _passes_address(node) else None
    if found and _decays(node) and inner[0]["kind"] != "DeclRefExpr":
        return found[0], True
    return found


def _passes_address(node: Node) -> bool:
    """Nearly all but a read does, since `(&g)->a` and `(*m)[1]` are folded too."""
    skipped = ("StmtExpr", "CallExpr", "UnaryExprOrTypeTraitExpr", "CompoundLiteralExpr")
    if node.get("castKind") == "LValueToRValue":
        return _is_const_pointer(node["inner"][0])
    return node.get("kind") not in skipped


def _escapes(node: Node, parent: Node, automatic: set[str]) -> Iterator[tuple[Node, bool]]:
    """Each variable that the running code makes a pointer into. Also lists the automatic ones."""
    kind = node.get("kind", "")
    if kind.endswith("VarDecl"):
        lasts = node.get("storageClass") in ("static", "extern")
        if lasts or parent["kind"] == "TranslationUnitDecl":
            return
        automatic.add(node["id"])
    if kind in _NOT_RUN:
        return
    takes = kind == "UnaryOperator" and node["opcode"] == "&"
    indexed = parent.get("kind") == "ArraySubscriptExpr"
    if (takes or (_decays(node) and not indexed)) and (found := _root(node)):
        yield found
    # clang lists the initialisers of an array that is not full under its filler.
    for child in (*node.get("inner", ()), *node.get("array_filler", ())):
        yield from _escapes(child, node, automatic)


def _is_folded(name: Node, automatic: set[str]) -> bool:
    return name["referencedDecl"]["id"] not in automatic or _is_const_pointer(name)


def respell(text: bytes, tree: Node, drops_const: bool, undeclared: bool) -> bytes:
    """`text` is preprocessed C. Its locals matter only if some conversion in it drops a const."""
    automatic: set[str] = set()
    names = {
        name["range"]["begin"]["offset"]: name["range"]["begin"]["tokLen"]
        for name, nested in _escapes(tree, {}, automatic)
        if (nested and _is_folded(name, automatic))
        or (drops_const and name["referencedDecl"]["id"] in automatic)
    }
    edits = [(at, size, _SPELLING % text[at : at + size]) for at, size in names.items()]
    if undeclared:
        edits += [(at, 0, b"__vigil_skipped_%d:;" % at) for at in set(_skippable(tree))]
    parts, done = [], 0
    for start, length, new in sorted(edits):
        parts += [text[done:start], new]
        done = start + length
    return b"".join([*parts, text[done:]])
