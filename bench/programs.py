"""Builds the program that holds an NF, its runtime, its baseline and the harness."""

from collections.abc import Iterable, Sequence
from itertools import starmap
from pathlib import Path

from vigil.toolchain.build import Main, build
from vigil.toolchain.built_files import cached, digest
from vigil.toolchain.clang import find_clang
from vigil.toolchain.locate import shipped
from vigil.toolchain.native_tools import run_tool, runtime_flags
from vigil.toolchain.paths import LIBVIG, RUNTIME, cache_folder
from vigil.toolchain.program import compile_nf

BENCH = Path(__file__).parent
HARNESS, BASELINES, WORKLOADS = BENCH / "harness", BENCH / "baselines", BENCH / "workloads"
HARNESS_HEADERS = (HARNESS, BASELINES, RUNTIME, LIBVIG / "include")


def flags() -> list[str]:
    return [
        *("-std=gnu11", "-fPIE", "-g", "-DALLOW_EXPERIMENTAL_API", *runtime_flags()),
        *(f"-I{folder}" for folder in (HARNESS, BASELINES, LIBVIG / "include")),
        *("-O3", "-march=native"),
    ]


def compile_all(parts: Iterable[tuple[Path, Sequence[Path]]]) -> tuple[Path, ...]:
    """Each source comes with the folders of the headers that it may use, besides its own."""
    clang, options = find_clang(), flags()
    # It names the compiler, and what -march=native means here.
    target = run_tool(clang, "-march=native", "-dM", "-E", "-x", "c", "-")
    dpdk = run_tool("pkg-config", "--modversion", "libdpdk")

    def compile_one(source: Path, header_folders: Sequence[Path]) -> Path:
        folders = {source.parent, *header_folders}
        headers = sorted(header for folder in folders for header in folder.rglob("*.h"))
        key = digest([target, dpdk, *options, *map(Path.read_bytes, [source, *headers])])
        return cached(
            cache_folder("bench") / f"{source.stem}-{key}.o",
            lambda output: run_tool(clang, *options, "-c", "-o", output, source),
        )

    return tuple(starmap(compile_one, parts))


def build_with(name: str, objects: tuple[Path, ...]) -> Path:
    """A shipped NF and its runtime, under the `main` of these objects."""
    return build(compile_nf(shipped(name)), main=Main(objects))


def build_timed(main: Path, name: str) -> Path:
    """A shipped NF on the harness's ports, with no baseline."""
    sources = main, HARNESS / "node.c", HARNESS / "ports.c"
    return build_with(name, compile_all((source, HARNESS_HEADERS) for source in sources))


def build_program(name: str, baseline: Path | None = None) -> Path:
    """`baseline` takes the place of the shipped one."""
    parts = [
        (baseline or BASELINES / f"{name}.c", [BASELINES]),
        (WORKLOADS / f"{name}.c", [HARNESS, BASELINES]),
        *((source, HARNESS_HEADERS) for source in sorted(HARNESS.glob("*.c"))),
    ]
    return build_with(name, compile_all(parts))
