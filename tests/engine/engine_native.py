"""Builds an NF without the engine, and runs it."""

import os
import struct
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vigil.toolchain.clang import find_clang
from vigil.toolchain.paths import INCLUDE

HOST = Path(__file__).with_name("engine_host.c")
FROM_SOURCE = ("-std=gnu11", "-w", "-fno-strict-aliasing", "-DNATIVE", f"-I{INCLUDE}")
BUILDS = {
    # With no builtins, glibc stands against libvig/plain/libc.c.
    "gcc": ("gcc", "-fno-builtin"),
    "asan": (find_clang(), "-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
    "msan": (find_clang(), "-fsanitize=memory"),
    "shipped": (find_clang(), "-O2"),
}
OPTIONS = {
    "ASAN_OPTIONS": "symbolize=0:detect_leaks=0:detect_invalid_pointer_pairs=2",
    "MSAN_OPTIONS": "symbolize=0",
    "UBSAN_OPTIONS": "symbolize=0",
}


@dataclass(frozen=True)
class Input:
    frame: bytes
    port: int = 0
    ports: int = 2
    now: int = 0


def _compile(build, *arguments):
    done = subprocess.run([*BUILDS[build], *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@cache
def _host(build, folder):
    _compile(build, *FROM_SOURCE, "-c", HOST, "-o", folder / f"host-{build}.o")
    return folder / f"host-{build}.o"


def _outcomes(text):
    lines = []
    for line in text.splitlines():
        if "end " not in line:
            lines.append(line)
            continue
        # An NF that calls exit(0) has no verdict.
        yield lines if line == "end 0" and lines and lines[-1].startswith("verdict") else None
        lines = []


def run_natively(build, source, inputs):
    """For each input, the lines that the host prints, or None if the NF was stopped."""
    executable, flags = source.with_suffix(f".{build}"), FROM_SOURCE * (source.suffix == ".c")
    if build == "asan":
        flags += ("-fsanitize=pointer-compare,pointer-subtract",)
    _compile(build, *flags, source, _host(build, source.parent), "-o", executable)
    cases = source.with_suffix(".inputs")
    cases.write_bytes(
        b"".join(
            struct.pack("<q4H", i.now, len(i.frame), i.port, i.ports, 0) + i.frame for i in inputs
        )
    )
    with cases.open("rb") as stdin:
        done = subprocess.run(
            [executable], stdin=stdin, capture_output=True, env=os.environ | OPTIONS, timeout=300
        )
    outcomes = list(_outcomes(done.stdout.decode()))
    assert len(outcomes) == len(inputs), done.stderr[-2000:]
    # A trace does not order frames against records.
    return [lines and sorted(lines, key=lambda line: line.split()[0]) for lines in outcomes]
