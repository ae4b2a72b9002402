"""The probe NF's commands and reports, and pcapng files, for the runtime's tests."""

import struct
import subprocess
from pathlib import Path

from nf_kit import SECOND
from vigil.toolchain.clang import C_FLAGS, find_clang
from vigil.toolchain.glue import glue_source
from vigil.toolchain.locate import locate
from vigil.toolchain.paths import LIBVIG, RUNTIME
from vigil.toolchain.program import compile_nf

HERE = Path(__file__).resolve().parent
PROBE = HERE / "nfs" / "probe.c"
TICK = SECOND // 100


def frame(command: str, operand: int = 0, length: int = 60) -> bytes:
    """A frame that probe.c takes as a command."""
    header = bytes.fromhex("020000000002 020000000001") + command.encode() + bytes([operand])
    return (header + bytes(i % 251 for i in range(length)))[:length]


def write_pcapng(path, frames, *, order="<", nano=False):
    """Scapy writes pcapng in only one byte order and resolution."""

    def block(kind, body):
        body += bytes(-len(body) % 4)
        size = struct.pack(f"{order}I", len(body) + 12)
        return struct.pack(f"{order}I", kind) + size + body + size

    blocks = [
        block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1)),
        block(1, struct.pack(f"{order}HHIHHB3xI", 1, 0, 0, 9, 1, 9 if nano else 6, 0)),
    ]
    for when, data in frames:
        high, low = divmod(when if nano else when // 1000, 1 << 32)
        blocks.append(
            block(6, struct.pack(f"{order}5I", 0, high, low, len(data), len(data)) + data)
        )
    path.write_bytes(b"".join(blocks))
    return path


def probe_steps(records) -> list[tuple]:
    """What probe.c logged, as (letter, now, ...)."""
    steps = []
    for when, data in records:
        letter, now, *rest = struct.unpack(f"<{len(data) // 8}q", data)
        assert now == when
        steps.append((chr(letter), now, *rest))
    return steps


def loader(nf, folder):
    """The loader alone, under sanitizers. It gives the rows' bytes, or the error."""
    (folder / "glue.c").write_text(glue_source(compile_nf(locate(str(nf)))))
    sources = [RUNTIME / f"{name}.c" for name in ("load", "rows", "columns", "units")]
    sources += [LIBVIG / f"{name}.c" for name in ("map", "vector", "lpm", "signatures")]
    flags = [*C_FLAGS, "-O0", f"-I{RUNTIME}", "-fsanitize=address,undefined"]
    files = [HERE / "load_rows.c", nf, "glue.c", *sources]
    command = [find_clang(), *flags, "-fno-sanitize-recover=all", "-o", "load", *files]
    subprocess.run(command, cwd=folder, check=True)

    def run(table, text, *short):
        data = text.encode() if isinstance(text, str) else text
        environment = {"ASAN_OPTIONS": "detect_leaks=0"}
        done = subprocess.run(
            [folder / "load", table, *short], input=data, capture_output=True, env=environment
        )
        assert done.returncode in (0, 2), done.stderr.decode()
        output = done.stdout.decode("ascii")
        return output if done.returncode else [*map(bytes.fromhex, output.split())]

    return run
