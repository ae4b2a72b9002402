"""Reads a spec or contract file, and refuses syntax that the language does not have."""

import ast
import codecs
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

from vigil.validator.errors import InputError, Location

MOST_BYTES, MOST_DEPTH = 1 << 20, 200
_REFUSED: dict[type[ast.AST], tuple[str, str]] = {
    ast.While: ("`while`", "use `for` over a range"),
    ast.ClassDef: ("`class`", "declare a layout with header(...)"),
    ast.Try: ("`try`", "test with `if` first"),
    ast.TryStar: ("`try`", "test with `if` first"),
    ast.Raise: ("`raise`", "use `assert False`"),
    ast.With: ("`with`", "remove it"),
    ast.Match: ("`match`", "use `if` and `elif`"),
    ast.Global: ("`global`", "return the value instead"),
    ast.Nonlocal: ("`nonlocal`", "return the value instead"),
    ast.Lambda: ("`lambda`", "use `def`, or in an invariant all(... for key in table)"),
    ast.NamedExpr: ("`:=`", "assign on a line of its own"),
    ast.Starred: ("`*` before a value", "write the values out"),
    ast.Dict: ("a dict", "use a tuple, or `if` and `elif`"),
    ast.DictComp: ("a dict", "use a tuple, or `if` and `elif`"),
    ast.Div: ("`/`", "specs have only integers: use `//`"),
    ast.MatMult: ("`@`", "remove it"),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), ("`yield`", "return a tuple")),
    **dict.fromkeys(
        (ast.AsyncFunctionDef, ast.AsyncFor, ast.AsyncWith, ast.Await), ("`async`", "remove it")
    ),
}


@dataclass(frozen=True)
class Source:
    path: Path
    lines: tuple[str, ...]
    tree: ast.Module

    def where(self, node: ast.AST) -> Location:
        line, offset = getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
        before = self.lines[line - 1].encode()[:offset] if line else b""
        return Location(str(self.path), line, len(before.decode(errors="ignore")) + 1)


def read_text(path: Path, most: int = MOST_BYTES, noun: str = "a spec") -> str:
    """A text file as editors save it: UTF-8 or UTF-16, with any line ending."""
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > most:
        raise InputError(
            f"{noun} may hold at most {most >> 20} MiB", Location(str(path)), "split it"
        )
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Outside comments and strings, the parser refuses a replaced character and gives its line.
    return re.sub(r"\r\n?", "\n", data.decode("utf-16" if wide else "utf-8-sig", errors="replace"))


def load(path: Path) -> Source:
    text = read_text(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except SyntaxError as error:
        where = Location(str(path), error.lineno or 0, error.offset or 0)
        raise InputError(error.msg, where, "a spec has Python's syntax") from None
    except (ValueError, RecursionError, MemoryError) as error:
        problem = str(error) if isinstance(error, ValueError) else "it is nested too deeply"
        where = Location(str(path))
        raise InputError(f"cannot parse this: {problem}", where, "a spec is plain text") from None
    source = Source(path, tuple(text.split("\n")), tree)
    pending: list[tuple[ast.AST, ast.AST, int]] = [(tree, tree, 0)]
    while pending:
        node, placed, depth = pending.pop()
        placed = node if hasattr(node, "lineno") else placed
        if type(node) in _REFUSED:
            what, remedy = _REFUSED[type(node)]
            raise InputError(
                f"{what} is not part of the spec language", source.where(placed), remedy
            )
        if depth > MOST_DEPTH:
            problem = f"this is nested more than {MOST_DEPTH} deep"
            raise InputError(problem, source.where(placed), "give its parts names")
        pending += [(child, placed, depth + 1) for child in ast.iter_child_nodes(node)]
    return source
