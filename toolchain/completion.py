"""What a shell offers where an NF is named. It loads no part of the prover, so as to be quick."""

import re
from contextlib import suppress
from pathlib import Path

from vigil.toolchain.locate import GRAPH, shipped_names
from vigil.toolchain.paths import SHIPPED_SPECS

_NODE = re.compile(rb"^\w+ = node\(", re.M)
_NF_SUFFIXES = (".c", GRAPH)


def _with_files(names: list[str], start: str, suffixes: tuple[str, ...]) -> list[str]:
    """Offered nothing, a shell completes files itself, and knows best how to quote them."""
    if not (found := [name for name in names if name.startswith(start)]):
        return []
    folder = start[: start.rfind("/") + 1]
    with suppress(OSError):
        for path in Path(folder).iterdir():
            name = folder + path.name
            if name.startswith(start) and path.name[0] != "." and name.isprintable():
                if path.is_dir():
                    found.append(f"{name}/")
                elif path.suffix.lower() in suffixes:
                    found.append(name)
    return sorted(set(found))


def nfs(incomplete: str) -> list[str]:
    return _with_files(shipped_names(), incomplete, _NF_SUFFIXES)


def nfs_and_protocols(incomplete: str) -> list[str]:
    protocols = [
        path.relative_to(SHIPPED_SPECS).with_suffix("").as_posix()
        for path in SHIPPED_SPECS.glob("*/*.py")
        if _NODE.search(path.read_bytes())
    ]
    return _with_files([*shipped_names(), *protocols], incomplete, (*_NF_SUFFIXES, ".py"))
