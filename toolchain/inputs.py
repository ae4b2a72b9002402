"""The files that a verification reads, or would read if they were there. They may be broken."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vigil.toolchain.includes import with_headers
from vigil.toolchain.locate import GRAPH, files_in, locate
from vigil.toolchain.paths import LIBVIG, SHIPPED_NFS, SHIPPED_SPECS
from vigil.toolchain.request import Request
from vigil.toolchain.verify_protocol import locate_node, locate_protocol
from vigil.validator.errors import InputError
from vigil.validator.protocol.declared import read_declared
from vigil.validator.spec.source import load
from vigil.validator.spec.toplevel import COMMON

Stamp = tuple[int, ...] | None
_BAD = (InputError, OSError, RuntimeError, ValueError)  # the verification itself will say why


@dataclass
class Inputs:
    """Of one NF or protocol. Paths are absolute, and links in them are not followed."""

    code: list[Path] = field(default_factory=list)  # its graph, C files and own headers
    specs: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # where a new file may be an input

    @property
    def files(self) -> list[Path]:
        return [*self.code, *self.specs, *self.others]


def stamps(paths: Iterable[Path]) -> dict[Path, Stamp]:
    """A stamp changes when its file is written, replaced, made or removed."""
    found: dict[Path, Stamp] = {}
    for path in paths:
        found[path] = None
        with suppress(OSError, ValueError):
            it = path.stat()
            found[path] = it.st_ino, it.st_size, it.st_mtime_ns, it.st_ctime_ns
    return found


def _headers(source: Path) -> list[Path]:
    """clang names a missing header as it is written, so it may belong beside any of the others."""
    paths = []
    with suppress(*_BAD):
        paths = with_headers(source, may_be_broken=True)
    own = [it for it in (source, *paths) if it.is_absolute() and not it.is_relative_to(LIBVIG)]
    folders = dict.fromkeys(path.parent for path in own)
    return list(dict.fromkeys(folder / path for path in paths for folder in folders))


def _imports(spec: Path) -> Iterator[Path]:
    """As the spec language finds them, whether or not their branches run."""
    for node in ast.walk(load(spec).tree) if spec.is_file() else ():
        match node:
            case ast.Import(aliases):
                names, level = [alias.name for alias in aliases], 0
            case ast.ImportFrom(str(module), _, level) if level or module != "state":
                names = [module]
            case _:
                continue
        for name in names:
            yield (path := spec.parent.joinpath(*[".."] * (level - 1)).resolve() / f"{name}.py")
            if not level and not path.is_file():
                yield COMMON / path.name


def _with_imports(specs: Iterable[Path]) -> list[Path]:
    found = list(dict.fromkeys(path.absolute() for path in specs))
    named = len(found)
    for at, spec in enumerate(found):
        with suppress(*_BAD):
            for path in _imports(spec.resolve() if at < named else spec):
                found += [] if path in found else [path]
    return found


def _add_nf(found: Inputs, text: str, with_specs: bool) -> None:
    path = Path(text).absolute()
    graphs = [path, SHIPPED_NFS / f"{text.rstrip('/').lower()}{GRAPH}"]
    found.code += [it for it in graphs if it.suffix.lower() == GRAPH and it.is_file()][:1]
    source = locate(text)
    headers = [header for file in source.files for header in _headers(file)]
    found.code += [*source.files, *(it for it in headers if not it.is_relative_to(LIBVIG))]
    found.others += headers
    found.specs += _with_imports(source.specs) if with_specs else []
    found.folders.append(SHIPPED_SPECS / source.name)
    if found.code[0].suffix.lower() == GRAPH:  # what it compiles to holds only copies of these
        for top, suffix in ((SHIPPED_NFS, ".h"), (SHIPPED_SPECS, ".py")):
            found.others += files_in(top / "sblocks" / "elements", suffix)


def _add_protocol(found: Inputs, path: Path) -> None:
    found.specs += _with_imports([path])
    for texts, _ in read_declared(path).nodes.values():
        for text in texts:
            node = _of_one(locate_node(path, text), ())
            found.others += node.files
            found.folders += node.folders


def _of_one(text: str, specs: Sequence[Path]) -> Inputs:
    found, path = Inputs(), Path(text).absolute()
    found.folders += [path, *(spec.absolute() for spec in specs)]
    with suppress(*_BAD):
        shipped = SHIPPED_SPECS / f"{text.lower()}.py"
        found.others += [it for it in (path, shipped) if it.is_file()]
        if protocol := locate_protocol(text):
            _add_protocol(found, protocol)
        else:
            _add_nf(found, text, not specs)
    for spec in specs:
        with suppress(*_BAD):
            found.specs += _with_imports(files_in(spec, ".py") if spec.is_dir() else [spec])
    found.folders += [file.parent for file in found.files]
    return found


def inputs_of(request: Request) -> list[Inputs]:
    """The NF's, and then those of any that it wraps."""
    return [_of_one(request.nf, request.specs), *(_of_one(text, ()) for text in request.wrap)]
