"""The small changes that can be made to one C file. docs/mutating.md lists them."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from vigil.toolchain.addresses import Node
from vigil.toolchain.mutate.text import Span
from vigil.toolchain.mutate.tree import Tree, bare, children, descendants

_OPERATORS = {
    "relational": {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    "equality": {"==": "!=", "!=": "=="},
    "arithmetic": {"+": "-", "-": "+", "*": "/", "/": "*", "%": "/", "++": "--", "--": "++"},
    "bitwise": {"&": "|", "|": "&", "^": "|"},
    "shift": {"<<": ">>", ">>": "<<"},
    "logical": {"&&": "||", "||": "&&"},
}
_SWAPS = {old: (kind, new) for kind, swaps in _OPERATORS.items() for old, new in swaps.items()}
_OPPOSITES = {
    "VIG_DROP": ("verdict", "VIG_BROADCAST"),
    "VIG_BROADCAST": ("verdict", "VIG_DROP"),
    "true": ("bool", "false"),
    "false": ("bool", "true"),
}
# Where a statement's condition is among its children, and which of them are statements.
_CONDITIONS = {"IfStmt": 0, "ConditionalOperator": 0, "WhileStmt": 0, "DoStmt": 1, "ForStmt": 2}
_BODIES = {
    "CompoundStmt": slice(None),
    "IfStmt": slice(1, None),
    "DoStmt": slice(1),
    **dict.fromkeys(
        ("WhileStmt", "ForStmt", "CaseStmt", "DefaultStmt", "LabelStmt"), slice(-1, None)
    ),
}
_JUMPS = ("BreakStmt", "ContinueStmt", "GotoStmt", "ReturnStmt")
_NOT_RUN = ("StaticAssertDecl", "RecordDecl", "EnumDecl", "TypedefDecl")
_CONSTANTS = ("IntegerLiteral", "CharacterLiteral", "UnaryExprOrTypeTraitExpr", "OffsetOfExpr")
_HOST_FIELDS = ("host_offset", "host_size")  # of vig_packet: no NF may read them
_UNSEEN = ("vig_count", "vig_count_add", "assert")


@dataclass(frozen=True)
class Change:
    function: str  # or the variable or declaration that it is in
    kind: str
    span: Span
    new: str
    description: str


def _type(node: Node) -> str:
    return str(node.get("type", {}).get("qualType", "")).removeprefix("const ")


def _closest(name: str, names: list[str]) -> str | None:
    """The other name that is most easily mistaken for this one, and of those the nearest."""

    def likeness(other: str) -> tuple[bool, float, int]:
        partner = other in (name.replace("src", "dst"), name.replace("dst", "src"))
        distance = abs(names.index(other) - names.index(name))
        return partner, SequenceMatcher(None, name, other).ratio(), -distance

    return max((other for other in names if other != name), key=likeness, default=None)


def _siblings(root: Node) -> dict[str, str | None]:
    """What each field, enum constant and setting is swapped for, by its declaration's id."""
    groups: dict[tuple[str, str], list[Node]] = {}
    for parent in descendants(root):
        for node in children(parent):
            is_setting = node.get("mangledName", "").startswith("vig_setting_")
            is_member = node.get("kind") in ("FieldDecl", "EnumConstantDecl")
            if (is_setting or is_member) and node.get("name") not in (None, *_HOST_FIELDS):
                groups.setdefault((parent["id"], _type(node)), []).append(node)
    return {
        node["id"]: _closest(node["name"], [other["name"] for other in group])
        for group in groups.values()
        for node in group
        if node.get("isReferenced") or node.get("isUsed")
    }


def _is_constant(node: Node) -> bool:
    if node.get("kind") in _CONSTANTS:
        return True
    if node.get("kind") == "DeclRefExpr":
        return bool(node["referencedDecl"]["kind"] == "EnumConstantDecl")
    parts = children(node)
    is_list = node.get("kind") in ("InitListExpr", "CompoundLiteralExpr")
    return "type" in node and bool(parts) and not is_list and all(map(_is_constant, parts))


def _is_frame(node: Node) -> bool:
    return bare(node).get("kind") == "MemberExpr" and bare(node)["name"] == "data"


def _is_counted_drop(node: Node) -> bool:
    callee = bare(node["inner"][0]) if node.get("kind") == "CallExpr" else {}
    return bool(callee.get("referencedDecl", {}).get("name") == "vig_drop")


def _has_effects(node: Node) -> bool:
    return any(
        part.get("kind") in ("CallExpr", "CompoundAssignOperator")
        or part.get("opcode") in ("=", "++", "--")
        for part in descendants(node)
    )


class _Finder:
    """Finds the changes in one top-level declaration."""

    def __init__(self, tree: Tree, siblings: dict[str, str | None], declaration: Node) -> None:
        self.tree, self.siblings = tree, siblings
        self.name = declaration.get("name", "").removeprefix("vig_declare_numbers_")
        self.name = self.name.removeprefix("vig_declare_setting_")
        self.returns = _type(declaration).partition("(")[0].strip()
        self.found: list[Change] = []

    def add(self, kind: str, span: Span | None, new: str, description: str = "") -> None:
        """In `new` and the description, {} stands for the old text."""
        if span:
            new = new.replace("{}", span.text)
            said = description.replace("{}", span.text) or f"`{span.text}` becomes `{new}`"
            self.found.append(Change(self.name, kind, span, new, said))

    def written(self, node: Node) -> Span | None:
        """A node's text, unless it is part of a macro that is not the NF's own."""
        begin, end = node["range"]["begin"], node["range"]["end"]
        foreign = not self.tree.spelled(begin) and not self.tree.spelled(end)
        return None if foreign and self.tree.macro(node) else self.tree.span(node)

    def range_of_setting(self, declaration: Node) -> None:
        """A spec holds for a narrower range if it does for this one, so the range only grows."""
        macro = self.tree.used(declaration["loc"])
        if macro and macro.text == "NF_CONFIG":
            least, most = macro.arguments()[-2:]
            self.add("range", least, "({}) - 1", "the least value, `{}`, is 1 less")
            self.add("range", most, "({}) + 1", "the greatest value, `{}`, is 1 more")

    def visit(self, node: Node, is_condition: bool = False) -> None:
        kind = node.get("kind")
        if kind is None or kind in _NOT_RUN or kind.endswith("Attr") or self.is_unseen(node):
            return
        if _is_constant(node) and self.constant(node):
            return
        match kind:
            case "BinaryOperator" | "CompoundAssignOperator":
                self.binary(node, is_condition)
            case "UnaryOperator":
                self.unary(node, is_condition)
            case "MemberExpr":
                self.swap("field", node, node["referencedMemberDecl"], node["name"])
            case "DeclRefExpr" if node["referencedDecl"]["id"] in self.siblings:
                declaration = node["referencedDecl"]
                self.swap("setting", node, declaration["id"], declaration["name"])
            case "CallExpr" if _is_counted_drop(node):
                new, text = "((void)({}), VIG_BROADCAST)", "`{}` becomes `VIG_BROADCAST`"
                self.add("verdict", self.written(node), new, text)
            case "ReturnStmt" if "inner" in node:
                self.result(node["inner"][0])
        parts = children(node)
        for statement in parts[_BODIES.get(kind, slice(0))]:
            self.statement(statement)
        condition = parts[_CONDITIONS[kind]] if kind in _CONDITIONS else None
        if condition and not _is_constant(condition):
            self.condition(condition, kind)
        inherited = node.get("opcode") in ("&&", "||") or (is_condition and bare(node) is not node)
        for part in parts:
            if not (part is condition and kind == "DoStmt" and _is_constant(part)):
                self.visit(part, inherited or part is condition)

    def is_unseen(self, node: Node) -> bool:
        """Whether it only counts or asserts. fingerprint.py catches what else feeds a counter."""
        begin = node.get("range", {}).get("begin", {})
        first = self.tree.used(begin)
        whole = node.get("kind") == "CallExpr" or "expansionLoc" in begin
        if not (first and first.text in _UNSEEN and whole):
            return False
        return first.text == "assert" or not any(map(_has_effects, children(node)))

    def constant(self, node: Node) -> bool:
        """Changes a number or a name for one. False if it is made of such parts."""
        kind, macro = node["kind"], self.tree.macro(node)
        if macro and macro.after.text != "(":
            if macro.text in _OPPOSITES:
                self.add(_OPPOSITES[macro.text][0], macro, _OPPOSITES[macro.text][1])
            elif "*" not in _type(node):
                self.add("constant", macro, "({} + 1)")
        elif kind == "IntegerLiteral":
            self.number(self.tree.spelled(node["range"]["begin"]), int(node["value"]))
        elif kind == "DeclRefExpr":
            self.swap(
                "constant", node, node["referencedDecl"]["id"], node["referencedDecl"]["name"]
            )
        elif kind in _CONSTANTS:
            span = (
                macro.with_arguments() if kind == "OffsetOfExpr" and macro else self.written(node)
            )
            self.add("constant", span, "({} - 1)")
        else:
            return False
        return True

    def number(self, span: Span | None, value: int) -> None:
        old = span.text if span else ""
        suffix, form = old[len(old.rstrip("uUlL")) :], "#x" if old[:2] in ("0x", "0X") else "d"
        for other in (value + 1, value - 1) if value else (1,):
            self.add("constant", span, f"{other:{form}}{suffix}")

    def swap(self, kind: str, node: Node, declaration: str, name: str) -> None:
        span = self.tree.spelled(node["range"]["end"])
        if span and span.text == name:
            if other := self.siblings.get(declaration):
                self.add(kind, span, other)
            elif kind != "field":
                self.add(kind, span, "({} + 1)")

    def binary(self, node: Node, is_condition: bool) -> None:
        opcode, operator = node["opcode"], self.tree.operator(node)
        assigns = node["kind"] == "CompoundAssignOperator"
        kind, new = _SWAPS.get(opcode[:-1] if assigns else opcode, ("", ""))
        # A condition is also made constant, or loses an operand, which is harder to notice.
        covered = is_condition and kind in ("equality", "logical")
        # A pointer that steps back from the start of a frame would test only safety.
        leaves = opcode == "+" and _type(node).endswith("*") and _is_frame(node["inner"][0])
        if kind and not covered and not leaves:
            self.add(kind, operator, new + "=" * assigns)
        if kind == "logical" and operator:
            for at, operand in enumerate(node["inner"]):
                if bare(operand).get("opcode") != opcode and (span := self.tree.span(operand)):
                    both = operator.to(span) if at else span.to(operator)
                    self.add("operand", both, "", f"the operand `{span.text}` is dropped")

    def unary(self, node: Node, is_condition: bool) -> None:
        opcode = node["opcode"]
        span = self.tree.spelled(node["range"]["end" if node["isPostfix"] else "begin"])
        if opcode in ("++", "--"):
            self.add("arithmetic", span, _SWAPS[opcode][1])
        elif opcode in ("-", "~") or (opcode == "!" and not is_condition):
            kind = {"-": "arithmetic", "~": "bitwise", "!": "condition"}[opcode]
            self.add(kind, span, "!!" * (opcode == "!"), "`{}` is dropped")

    def condition(self, node: Node, owner: str) -> None:
        span, opcode = self.written(node), bare(node).get("opcode")
        if owner.endswith("Stmt") and owner != "IfStmt":
            self.add("condition", span, "!({})", "`{}` is negated")
            return
        # To drop an operand of && is a smaller step towards true, and likewise for ||.
        for value, word, covered in ((1, "true", "&&"), (0, "false", "||")):
            if opcode != covered:
                new = f"((void)({{}}), {value})" if _has_effects(node) else str(value)
                self.add("condition", span, new, f"`{{}}` is always {word}")

    def result(self, node: Node) -> None:
        if _is_constant(node) or _is_counted_drop(bare(node)):
            return
        if self.returns == "vig_verdict":
            new = "((void)({}), VIG_DROP)"
            self.add("verdict", self.tree.span(node), new, "the verdict `{}` becomes `VIG_DROP`")
        elif self.returns in ("bool", "_Bool") and bare(node).get("opcode") not in (
            "==",
            "!=",
            "!",
        ):
            self.add("bool", self.tree.span(node), "!({})", "the result `{}` is negated")

    def statement(self, node: Node) -> None:
        jumps = node.get("kind") in _JUMPS and "inner" not in node
        if (jumps or ("type" in node and _has_effects(node))) and not self.is_unseen(node):
            span = self.tree.span(node)
            if span and span.after.text == ";":
                self.add("statement", span, "(void)0", "`{};` is deleted")


def changes_in(tree: Tree) -> Iterator[Change]:
    siblings = _siblings(tree.root)
    for declaration in children(tree.root):
        if declaration["kind"] in ("FunctionDecl", "VarDecl") and tree.used(declaration["loc"]):
            finder, name = _Finder(tree, siblings, declaration), declaration["name"]
            if name.startswith("vig_declare_setting_"):
                finder.range_of_setting(declaration)
            elif name.startswith("vig_declare_numbers_"):
                lists = (n for n in descendants(declaration) if n.get("kind") == "InitListExpr")
                finder.visit(next(lists))
            elif not name.startswith("vig_declare_"):
                finder.visit(declaration)
            yield from finder.found
