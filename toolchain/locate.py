"""From what a user types to an NF's C files and its own specs."""

from dataclasses import dataclass
from pathlib import Path

from vigil.toolchain.paths import SHIPPED_NFS, SHIPPED_SPECS
from vigil.validator.errors import InputError

GRAPH = ".click"


@dataclass(frozen=True)
class NfSource:
    name: str
    files: tuple[Path, ...]
    specs: tuple[Path, ...]


def files_in(folder: Path, suffix: str) -> tuple[Path, ...]:
    """A folder's files of one kind. Hidden ones are editors' leftovers."""
    try:
        entries = sorted(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from error
    visible = (path for path in entries if not path.name.startswith(".") and not path.is_dir())
    return tuple(path for path in visible if path.suffix.lower() == suffix)


def shipped_names() -> list[str]:
    places = {path.parent for path in SHIPPED_NFS.rglob("*.c")}
    places |= {path.with_suffix("") for path in SHIPPED_NFS.rglob(f"*{GRAPH}")}
    return sorted(place.relative_to(SHIPPED_NFS).as_posix() for place in places)


def _of_graph(path: Path) -> NfSource:
    """Its reader is imported late, since the grammars are slow to build."""
    from vigil.toolchain.graphs.folder import C_FILE, SPEC, compiled_graph

    name, specs, folder = path.stem, list[Path](), compiled_graph(path)
    if path.is_relative_to(SHIPPED_NFS):
        name = path.relative_to(SHIPPED_NFS).with_suffix("").as_posix()
        specs += files_in(SHIPPED_SPECS / name, ".py")
    return NfSource(name, (folder / C_FILE,), (folder / SPEC, *specs))


def shipped(name: str) -> NfSource:
    """Never a file or folder of that name in the working folder."""
    return locate(str(SHIPPED_NFS / name))


def locate(text: str) -> NfSource:
    """A graph, a C file or a folder of them, if one has that name; otherwise a shipped NF."""
    try:
        path = Path(text).resolve()
        is_file, files = path.is_file(), files_in(path, ".c") if text else ()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot read {text!r}: {error}") from error
    if is_file:
        if path.suffix.lower() == GRAPH:
            return _of_graph(path)
        if path.suffix.lower() != ".c":
            raise InputError(
                f"{text} is not a C file or a graph", remedy="name the NF first, then its specs"
            )
        return NfSource(path.stem, (path,), ())
    if files and not path.is_relative_to(SHIPPED_NFS):
        return NfSource(path.name, files, files_in(path, ".py"))
    name = path.relative_to(SHIPPED_NFS).as_posix() if files else text.rstrip("/").lower()
    if name in shipped_names():
        if (graph := SHIPPED_NFS / f"{name}{GRAPH}").is_file():
            return _of_graph(graph)
        return NfSource(
            name, files_in(SHIPPED_NFS / name, ".c"), files_in(SHIPPED_SPECS / name, ".py")
        )
    problem = "holds no C file" if path.is_dir() else "is not a file, a folder or a shipped NF"
    raise InputError(
        f"{text!r} {problem}",
        remedy=f"name a C file, a folder of them, a graph, or one of: {', '.join(shipped_names())}",
    )
