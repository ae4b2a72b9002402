"""Captures, records and running NFs, for the runtime's tests."""

import signal
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from scapy.utils import RawPcapReader, RawPcapWriter
from vigil.toolchain.build import build
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf

HERE = Path(__file__).resolve().parent
PROBE = HERE / "nfs" / "probe.c"
VIGIL = Path(sys.executable).with_name("vigil")
SECOND = 10**9
TICK = SECOND // 100
START = 1_700_000_000 * SECOND
PATIENCE = 60  # seconds, so that a hang fails a test; nothing is measured against it


def build_nf(name) -> Path:
    return build(compile_nf(locate(str(name))))


def frame(command: str, operand: int = 0, length: int = 60) -> bytes:
    """A frame that probe.c takes as a command."""
    header = bytes.fromhex("020000000002 020000000001") + command.encode() + bytes([operand])
    return (header + bytes(i % 251 for i in range(length)))[:length]


def write_pcap(path, frames, *, order="<", nano=False, link=1):
    """Each frame is its bytes, (time, bytes) or (time, bytes, length on the wire)."""
    with RawPcapWriter(str(path), link, endianness=order, nano=nano, snaplen=262144) as writer:
        writer.write_header(None)
        for index, item in enumerate(frames):
            when, data, *wire = (START + index * 1000, item) if isinstance(item, bytes) else item
            seconds, fraction = divmod(when, SECOND)
            fraction //= 1 if nano else 1000
            writer.write_packet(data, seconds, fraction, len(data), max([len(data), *wire]))
    return path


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


def read_pcap(path) -> list[tuple[int, bytes]]:
    with RawPcapReader(str(path)) as reader:
        scale = 1 if reader.nano else 1000
        return [(meta.sec * SECOND + meta.usec * scale, data) for data, meta in reader]


def read_records(path) -> list[tuple[int, bytes]]:
    header, *lines = path.read_text().splitlines()
    assert header == "# vigil-records 1"
    return [(int(Decimal(t) * SECOND), bytes.fromhex(data)) for t, data in map(str.split, lines)]


def read_steps(path) -> list[tuple]:
    """What probe.c logged, as (letter, now, ...)."""
    steps = []
    for when, data in read_records(path):
        letter, now, *rest = struct.unpack(f"<{len(data) // 8}q", data)
        assert now == when
        steps.append((chr(letter), now, *rest))
    return steps


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    out: Path | None = None

    def timed(self, port):
        assert self.status == 0, self.stderr
        return read_pcap(self.out / f"port{port}.pcap")

    def sent(self, port):
        return [data for _, data in self.timed(port)]

    def steps(self):
        assert self.status == 0, self.stderr
        return read_steps(self.out / "log.txt")

    def port(self, number):
        header, *rows = (line.split() for line in self.stdout.splitlines())
        return dict(zip(header[1:], map(int, rows[number][1:]), strict=True))

    def counters(self):
        pairs = (line.split(": ") for line in self.stdout.splitlines() if ": " in line)
        return {label: int(count) for label, count in pairs}

    def assert_refused(self, *phrases):
        assert self.status == 2, self.stderr
        assert "error: " in self.stderr
        for phrase in phrases:
            assert str(phrase) in self.stderr


def execute(*command, out=None, **options) -> Outcome:
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE, **options
    )
    return Outcome(done.returncode, done.stdout, done.stderr, out)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@dataclass
class Running:
    process: subprocess.Popen
    errors: Path

    def stop(self, number=signal.SIGINT) -> Outcome:
        self.process.send_signal(number)
        stdout, _ = self.process.communicate(timeout=PATIENCE)
        return Outcome(self.process.returncode, stdout, self.errors.read_text())


@contextmanager
def running(*command, **options):
    """A live NF, from the moment that it says it is running."""
    with tempfile.NamedTemporaryFile() as file:
        errors = Path(file.name)
        with subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=file, text=True, **options
        ) as process:
            try:
                wait_until(lambda: "Ctrl-C" in errors.read_text() or process.poll() is not None)
                assert process.poll() is None, errors.read_text()
                yield Running(process, errors)
            finally:
                process.kill()
