"""Builds the stack: one LLVM module of NFOS, the runtime, DPDK and a driver, proved and shipped."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from types import MappingProxyType

from vigil.toolchain import bitcode as modules
from vigil.toolchain import joining, linker
from vigil.toolchain.box.glue import boxed_glue
from vigil.toolchain.built_files import cached, digest
from vigil.toolchain.glue import glue_source
from vigil.toolchain.image import dpdk, units
from vigil.toolchain.image.units import Unit
from vigil.toolchain.joining import join
from vigil.toolchain.paths import cache_folder
from vigil.toolchain.program import Program
from vigil.validator.errors import InputError

MODELLED = {"e1000": (0x100E, 0x10D3), "ixgbe": (0x10FB,)}  # Intel's device ids
MOST_PORTS = 8
_NOTHING: Mapping[Path, bytes] = MappingProxyType({})
_OWN_FILES = ("nfos/*.c", "nfos/eal/*.c", "nfos/libc/*.c", "runtime/*.c", "runtime/nfos/*.c")
_OWN_HEADERS = ("nfos/**/*.h", "runtime/*.h", "runtime/nfos/*.h", "libvig/include/**/*.h")
_OVERLAYS = "dpdk-patches/overlays/*.h"
_LIBVIG = ("-Ilibvig/include",)
# What the boot code and libVig call, and BearSSL.
_STACK_EXPORTS = (
    *("vig_main", "vig_allocate", "__memcpy_chk", "__memset_chk", "__stack_chk_fail"),
    *("vig_load", "nfos_random"),  # for a box
)
_FOR_BOX = ("vig_boxed", "vig_parse", "vig_setting_PORTS")
_NF_EXPORTS = (
    *("vig_nf", "nf_process", "vig_sent", "vig_step_time", "vig_step_log_room"),
    *("vig_random_seed", "vig_random"),
    # These are for runtime/load.c.
    *("vig_map_create", "map_has", "map_put", "vector_append", "lpm_add", "signatures_add"),
)


class Box(IntEnum):
    """What the box in an image does, if it has one."""

    NONE = 0
    ATTESTS = 1
    MOVES = 2  # and attests


@dataclass(frozen=True)
class Shape:
    """What is fixed for an image, and for its proof."""

    nic: str
    ports: int = 2  # NICs that lead outside
    link: bool = False  # one more NIC, the last
    wrapped: bool = False

    def __post_init__(self) -> None:
        if self.nic not in MODELLED:
            raise InputError(f"there is no NIC {self.nic!r}", remedy="choose e1000 or ixgbe")
        if not 1 <= self.ports <= MOST_PORTS:
            raise InputError(f"an image has from 1 to {MOST_PORTS} ports, not {self.ports}")
        if self.wrapped and self.ports != 1:
            raise InputError(f"an NF that wraps another has one port outside, not {self.ports}")

    @property
    def nics(self) -> int:
        return self.ports + self.link


@dataclass(frozen=True)
class Stack:
    shape: Shape
    bitcode: bytes = field(repr=False)
    sources: Mapping[str, str] = field(repr=False)  # the SHA-256 of each C file, as compiled
    headers: Mapping[str, str] = field(repr=False)  # and of our headers, overlays and patches
    dpdk_sha256: str  # of the whole tree, before the patches


def source_text(name: str) -> bytes:
    """As it is compiled: with DPDK's files patched."""
    top, rest = name.split("/", 1)
    return dpdk.patched(dpdk.find_dpdk(), rest) if top == "dpdk" else units.read(name)


def _dpdk_flags(*parts: str) -> tuple[str, ...]:
    folders = (folder for part in parts for folder in dpdk.selection(part).includes)
    return (
        *("-ffreestanding", "-D_GNU_SOURCE", "-DALLOW_INTERNAL_API", "-include", "rte_config.h"),
        *("-Idpdk-patches/overlays", *(f"-Idpdk/{folder}" for folder in folders)),
    )


def _own_flags() -> tuple[str, ...]:
    return (*_dpdk_flags("common"), "-I.", "-Iruntime", *_LIBVIG)


def lint_flags() -> list[str]:
    """For our own files of the stack, from the top of a checkout."""
    theirs = {"-Idpdk/": f"-isystem{dpdk.find_dpdk()}/", "-Idpdk-": "-isystemdpdk-"}
    flags = [theirs.get(flag[:7], flag[:7]) + flag[7:] for flag in _own_flags()]
    return [*flags, "-DVIG_SHAPE=0"]


def _units(shape: Shape, tree: dpdk.Tree) -> list[Unit]:
    found, theirs = [], digest([tree.sha256, repr(units.hashes(_OVERLAYS))])
    for parts in (("common",), ("common", shape.nic)):
        flags = (*units.BITCODE, *_dpdk_flags(*parts), "-DRTE_LOG_DEFAULT_LOGTYPE=dpdk", "-w")
        for name in dpdk.selection(parts[-1]).files:
            found.append(Unit(f"dpdk/{name}", dpdk.patched(tree.path, name), flags, theirs))

    ids = ", ".join(map(hex, MODELLED[shape.nic]))
    shaped = f"-DVIG_SHAPE={shape.ports}, {int(shape.link)}, {int(shape.wrapped)}, {{{ids}}}"
    nfos_headers = digest([theirs, repr(units.hashes(_OWN_HEADERS[0]))])
    all_headers = digest([theirs, repr(units.hashes(*_OWN_HEADERS))])
    plain = (*units.BITCODE, *_own_flags())
    for name in units.names_in(*_OWN_FILES):
        flags = (*plain, shaped) if name == "runtime/nfos/shape.c" else plain
        headers = nfos_headers if name.startswith("nfos/") else all_headers
        found.append(Unit(name, units.read(name), flags, headers))
    return found


def _with_replacements(found: list[Unit], replaced: Mapping[Path, bytes], tree: Path) -> list[Unit]:
    by_name = {unit.name: unit for unit in found}
    tops = {"dpdk": tree, **units.OURS}
    for path, text in replaced.items():
        within = (f"{n}/{path.relative_to(t)}" for n, t in tops.items() if path.is_relative_to(t))
        name = next(within, str(path))
        if name not in by_name:
            raise InputError(f"{path} is not one of the stack's C files")
        by_name[name] = replace(by_name[name], text=text)
    return list(by_name.values())


def build_stack(shape: Shape, replaced: Mapping[Path, bytes] = _NOTHING) -> Stack:
    """`replaced` gives other text for some C files, to which no patch is then applied."""
    tree = dpdk.find_tree()
    try:
        found = _with_replacements(_units(shape, tree), replaced, tree.path)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    def link(output: Path) -> None:
        bitcodes = map(Path.read_bytes, units.compile_units(found, tree.path))
        output.write_bytes(join(bitcodes, {name: name for name in _STACK_EXPORTS}))

    makers = (Path(str(each.__file__)).read_bytes() for each in (modules, joining, linker))
    key = digest([*map(units.key_of, found), *_STACK_EXPORTS, *makers])
    bitcode = cached(cache_folder("nfos") / "stacks" / f"{key}.bc", link).read_bytes()
    sources = {unit.name: units.sha256(unit.text) for unit in found}
    headers = units.hashes(*_OWN_HEADERS, _OVERLAYS, "dpdk-patches/patches/*.patch")
    return Stack(shape, bitcode, sources, headers, tree.sha256)


def box_sources() -> dict[str, str]:
    return units.hashes("runtime/box/**/*.[ch]")


def box_objects() -> list[Path]:
    """The box is outside the proof, and so in neither the stack's module nor the NF's."""
    headers = repr(units.hashes("libvig/**/*.h", "runtime/**/*.h", "nfos/**/*.h"))
    flags = (*units.C_FLAGS, "-ffreestanding", "-I.", "-Iruntime", *_LIBVIG)
    names = units.names_in("runtime/box/**/*.c")
    return units.compile_units([Unit(name, units.read(name), flags, headers) for name in names])


def _with_libvig(program: Program, glue: str, *others: str) -> list[bytes]:
    headers = repr(units.hashes("libvig/**/*.h", "runtime/hosted.h", "runtime/box/*.h"))
    texts = {name: units.read(name) for name in units.names_in("libvig/*.c", *others)}
    texts["glue.c"] = glue.encode()
    flags = (*units.BITCODE, *_LIBVIG, "-Iruntime")
    compiled = units.compile_units([Unit(*pair, flags, headers) for pair in texts.items()])
    return [program.bitcode, *map(Path.read_bytes, compiled)]


def nf_side(program: Program, inner: Program | None = None, box: Box = Box.NONE) -> list[bytes]:
    """A module for each NF, with its glue and a libVig of its own: all that the stack declares but
    for nfos/trusted, BearSSL and any box."""
    prefix, exports = "outer." * bool(inner), (*_NF_EXPORTS, *(_FOR_BOX if box else ()))
    glue = (
        boxed_glue(program, prefix, box is Box.MOVES, True) if box else glue_source(program, prefix)
    )
    outer = join(_with_libvig(program, glue), {name: name for name in exports})
    if inner is None:
        return [outer]
    enclosed = _with_libvig(inner, glue_source(inner), "runtime/hosted.c")
    return [outer, join(enclosed, {"vig_outer": "vig_inner"})]
