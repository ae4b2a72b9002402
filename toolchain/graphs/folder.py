"""The folder that a graph compiles to: its C and its spec, beside copies of the elements."""

import ast
import hashlib
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vigil.toolchain.graphs.graph import read_graph
from vigil.toolchain.graphs.writing import c_of, spec_of
from vigil.toolchain.paths import SHIPPED_NFS, SHIPPED_SPECS, cache_folder
from vigil.validator.errors import InputError

C_FILE, SPEC = "graph.c", "elements/spec.py"
_ELEMENTS = Path("sblocks", "elements")


def _copies(folder: Path, pattern: str) -> dict[str, str]:
    paths = sorted((folder / _ELEMENTS).glob(pattern))
    return {f"elements/{path.name}": path.read_text() for path in paths}


def _names_in(node: ast.AST) -> set[str]:
    return {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}


def _only_called(spec: str, texts: Mapping[str, str]) -> dict[str, str]:
    """With blank lines for the functions of absent elements, whose claims nothing would reach."""
    nodes = [(file, it) for file, text in texts.items() for it in ast.parse(text).body]
    idle = {it.name: (file, it) for file, it in nodes if isinstance(it, ast.FunctionDef)}
    waiting = [ast.parse(spec), *(it for _, it in nodes if not isinstance(it, ast.FunctionDef))]
    while waiting:
        waiting += [idle.pop(name)[1] for name in _names_in(waiting.pop()) & idle.keys()]
    lines = {file: text.split("\n") for file, text in texts.items()}
    for file, function in idle.values():
        for number in range(function.lineno - 1, function.end_lineno or 0):
            lines[file][number] = ""
    return {file: "\n".join(kept) for file, kept in lines.items()}


def _files_of(graph: Path) -> dict[str, str]:
    spec = spec_of(elements := read_graph(graph))
    copied = _copies(SHIPPED_NFS, "*.h") | _only_called(spec, _copies(SHIPPED_SPECS, "*.py"))
    return copied | {C_FILE: c_of(elements), SPEC: spec}


def _holds(folder: Path, files: Mapping[str, str]) -> bool:
    with suppress(OSError):
        return all((folder / name).read_bytes() == text.encode() for name, text in files.items())
    return False


def compiled_graph(graph: Path) -> Path:
    """In the cache. A file that was changed there is put back."""
    files = _files_of(graph)
    folder = cache_folder("graphs") / hashlib.sha256(repr(files).encode()).hexdigest()[:16]
    if _holds(folder, files):
        return folder
    try:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                (draft := Path(scratch, "draft")).write_bytes(text.encode())
                draft.replace(folder / name)
    except OSError as error:
        remedy = "free some space there, or set VIGIL_CACHE to a folder that you can write to"
        raise InputError(f"cannot write {folder}: {error.strerror}", remedy=remedy) from None
    return folder
