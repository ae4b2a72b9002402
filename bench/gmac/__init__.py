"""Times libVig's GMAC beside Intel ipsec-mb's."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from vigil.toolchain.clang import C_FLAGS, find_clang
from vigil.toolchain.joining import join
from vigil.toolchain.native_tools import run_tool
from vigil.toolchain.paths import LIBVIG
from vigil.toolchain.specialising import OPTIMISE, specialised
from vigil.validator.errors import InputError

from bench.dataplane import Spread, output_of

TITLE = "Nanoseconds of GMAC, as median (quartiles). A ratio below 1 means that ours is faster"
COLUMNS = ("Work", "Bytes", "Ours", "ipsec-mb", "Ratio of times", "Target")
# As (timing.c's name for it, what it is, sizes, the most that its ratio should be).
WORKS = (
    ("check", "check", (64, 512, 1500), 1.2),
    ("sign", "sign", (64, 512, 1500), 1.2),
    ("sign-unrelated", "sign, after checking another frame", (64, 512, 1500), 1.2),
    ("shim", "check and update, packet mode", (1500,), 0.75),
    ("shim-flow", "check and update, flow mode", (1500,), 0.75),
)


def build_timing(folder: Path, source: Path = LIBVIG / "gmac.c") -> Path:
    """`source` is compiled by the steps that `vigil build` takes."""
    clang, flags = find_clang(), (*C_FLAGS, "-fPIE")
    bitcode, code, program = folder / "gmac.bc", folder / "gmac.o", folder / "timing"
    unoptimised = ("-emit-llvm", "-Xclang", "-disable-llvm-passes")
    run_tool(clang, *flags, *unoptimised, "-c", "-o", bitcode, source)
    module = join([bitcode.read_bytes()], {n: n for n in ("vig_gmac_check", "vig_gmac_sign")})
    run_tool(
        clang, *OPTIMISE, "-fPIE", "-c", "-o", code, "-x", "ir", "-", source=specialised(module)
    )
    if not Path(run_tool(clang, "-print-file-name=libIPSec_MB.so").strip()).is_absolute():
        raise InputError("cannot find ipsec-mb", remedy="`apt-get install libipsec-mb-dev`")
    timing = Path(__file__).with_name("timing.c")
    run_tool(clang, *flags, "-o", program, timing, code, "-lIPSec_MB")
    return program


def _spread(samples: Sequence[float], digits: int) -> str:
    return Spread.of(samples).text(digits)


def measure(program: Path, seconds: float) -> Iterator[list[str]]:
    """The baseline is the faster of ipsec-mb's two ways. Each ratio is of times in one turn."""
    for name, work, sizes, target in WORKS:
        for size in sizes:
            words = [str(program), name, str(size), str(seconds)]
            output = output_of(words, f"GMAC, {work}, {size} bytes")
            turns = [map(float, line.split()) for line in output.splitlines()]
            ours, *theirs = zip(*turns, strict=True)
            best = min(theirs, key=statistics.median)
            ratios = [a / b for a, b in zip(ours, best, strict=True)]
            figures = _spread(ours, 0), _spread(best, 0), _spread(ratios, 2)
            yield [work, str(size), *figures, f"at most {target}"]


def rows(seconds: float) -> list[list[str]]:
    """Each row takes a fifth of that time, since its turns are short."""
    with TemporaryDirectory() as folder:
        return list(measure(build_timing(Path(folder)), seconds / 5))
