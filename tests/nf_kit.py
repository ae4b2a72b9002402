"""Builds and runs NFs for tests, and reads and checks what they send.

    ping = Ether(src=A, dst=B) / IP(src="10.0.0.2", dst="192.0.2.9") / ICMP()
    done = replay("bridge", [(0, 0, ping), (1.5, 1, pong)], EXP_TIME="30s", PORTS=3)
    assert done.sent(1) == [bytes(ping)]           # or .packets(1), as Scapy reads them
    assert done.at(1.5) == [(0, bytes(pong))]      # all that the step at 1.5 s sent
    assert done.counts() == {"flooded": 1}         # the NF's counters that are not 0
    assert_checksums(done.sent(1))

A setting whose value is a list is a table, and the items are its rows: routes=["10.0.0.0/8 1"].
Each pytest run compiles the runtime afresh, unless VIGIL_TEST_CACHE names a folder to keep it in.
"""

import functools
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import scapy.layers.inet6  # noqa: F401 (it adds resolvers, which go below)
from scapy.config import conf
from scapy.layers.l2 import ARP, Ether
from scapy.utils import RawPcapReader, RawPcapWriter
from vigil.toolchain.build import build
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf

SECOND = 10**9
START = 1_700_000_000 * SECOND  # `now` at second 0 of a replay
PATIENCE = 60  # seconds, so that a hang fails a test; nothing is measured against it
CHECKSUMMED = ("ip", "tcp", "udp", "icmp", "icmpv6")

# Given an Ether() with no destination, Scapy would ask the machine's real network for one.
conf.neighbor.resolvers.clear()


@functools.cache
def build_nf(name, sanitize=False) -> Path:
    """The program of a shipped NF, a folder or a C file."""
    return build(compile_nf(locate(str(name))), sanitize)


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


def read_pcap(path) -> list[tuple[int, bytes]]:
    with RawPcapReader(str(path)) as reader:
        scale = 1 if reader.nano else 1000
        return [(meta.sec * SECOND + meta.usec * scale, data) for data, meta in reader]


def read_records(path) -> list[tuple[int, bytes]]:
    header, *lines = path.read_text().splitlines()
    assert header == "# vigil-records 1"
    return [(int(Decimal(t) * SECOND), bytes.fromhex(data)) for t, data in map(str.split, lines)]


def now_at(seconds) -> int:
    """The `now` of a replay's step. Give a Fraction where each nanosecond matters."""
    return START + round(Fraction(seconds) * SECOND)


@dataclass
class Outcome:
    """How a command ended. If it was a replay, `out` is the folder that it wrote."""

    status: int
    stdout: str
    stderr: str
    out: Path | None = None

    def timed(self, port) -> list[tuple[int, bytes]]:
        assert self.status == 0, self.stderr
        return read_pcap(self.out / f"port{port}.pcap")

    def sent(self, port) -> list[bytes]:
        return [data for _, data in self.timed(port)]

    def packets(self, port) -> list[Ether]:
        return [Ether(data) for data in self.sent(port)]

    @functools.cached_property
    def by_time(self) -> dict[int, list[tuple[int, bytes]]]:
        assert self.status == 0, self.stderr
        outputs = {}
        for port in range(len(list(self.out.glob("port*.pcap")))):
            for when, data in self.timed(port):
                outputs.setdefault(when, []).append((port, data))
        return outputs

    def at(self, seconds) -> list[tuple[int, bytes]]:
        """Each (port, frame) that was sent at this time, by port."""
        return self.by_time.get(now_at(seconds), [])

    def logged(self) -> list[tuple[int, bytes]]:
        assert self.status == 0, self.stderr
        return read_records(self.out / "log.txt")

    def port(self, number) -> dict[str, int]:
        header, *rows = (line.split() for line in self.stdout.splitlines())
        return dict(zip(header[1:], map(int, rows[number][1:]), strict=True))

    def counters(self) -> dict[str, int]:
        """The runtime's counters and the NF's, as they are printed."""
        pairs = (line.split(": ") for line in self.stdout.splitlines() if ": " in line)
        return {label: int(count) for label, count in pairs}

    def counts(self) -> dict[str, int]:
        """Each NF_COUNTER that is not 0, by name."""
        assert self.status == 0, self.stderr
        return {
            label.removeprefix("counter "): count
            for label, count in self.counters().items()
            if label.startswith("counter ") and count
        }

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


def setting_options(settings, folder) -> list[str]:
    """The options that set these. Each list is written to a file in the folder, as a table."""
    options = []
    for name, value in settings.items():
        if isinstance(value, list):
            file = Path(folder, f"{name}.txt")
            file.write_text("".join(f"{row}\n" for row in value))
            options += ["--table", f"{name}={file}"]
        else:
            options += ["--set", f"{name}={value}"]
    return options


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory:
    """Where replays leave their results, until the tests end."""
    return tempfile.TemporaryDirectory(prefix="vigil-replays-")


def replay_captures(program, inputs, *arguments, out=None, **options) -> Outcome:
    """Replays {port: a capture, or frames for write_pcap} through a built NF."""
    folder = Path(tempfile.mkdtemp(dir=_scratch().name))
    out = out or folder / "out"
    command = [program, "--out", out]
    for port, given in inputs.items():
        if isinstance(given, list):
            given = write_pcap(folder / f"in{port}.pcap", given, nano=True)
        command += ["--in", f"{port}={given}"]
    return execute(*command, *arguments, out=out, **options)


def replay(nf, traffic, *arguments, control=(), **settings) -> Outcome:
    """Replays (seconds, port, packet or bytes), with (seconds, bytes) for nf_control."""
    steps = [(now_at(seconds), port, bytes(packet)) for seconds, port, packet in traffic]
    order = [step[:2] for step in steps]
    assert order == sorted(order), "a replay goes by time and then by port, so list them that way"
    inputs = {}
    for when, port, data in steps:
        inputs.setdefault(port, []).append((when, data))
    with tempfile.TemporaryDirectory() as folder:
        options = setting_options(settings, folder)
        if control:
            file = Path(folder, "control.records")
            lines = (f"{Decimal(now_at(t)) / SECOND:f} {bytes(m).hex()}\n" for t, m in control)
            file.write_text("".join(lines))
            options += ["--control", file]
        return replay_captures(build_nf(nf), inputs or {0: []}, *options, *arguments)


def arp(operation, mac, ip, target_ip, to="ff:ff:ff:ff:ff:ff"):
    target = to if operation == 2 else "00:00:00:00:00:00"
    message = ARP(op=operation, hwsrc=mac, psrc=ip, hwdst=target, pdst=target_ip)
    return bytes(Ether(src=mac, dst=to) / message).ljust(60, b"\0")


def wait_until(condition):
    started = time.monotonic()
    while not condition():
        waited = time.monotonic() - started
        assert waited < 2 * PATIENCE
        time.sleep(min(0.01 + waited / 10, 0.2))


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


def judge_checksums(frames, *, reassemble=True) -> list[tuple[list[str], list[str]]]:
    """For each frame of a capture or a list, the protocols that tshark finds (good, bad).

    A protocol comes twice if an ICMP error quotes it. A checksum that is absent, or that covers
    bytes which are, is in neither list. Reassembled fragments are judged at the last.
    """
    if not isinstance(frames, Path):
        with tempfile.TemporaryDirectory() as folder:
            capture = write_pcap(Path(folder, "all.pcap"), list(map(bytes, frames)))
            return judge_checksums(capture, reassemble=reassemble)
    command = ["tshark", "-n", "-r", frames, "-T", "fields", "-e", "tcp.checksum.ffff"]
    command += [f"-e{name}.checksum.status" for name in CHECKSUMMED]
    command += [f"-o{name}.check_checksum:TRUE" for name in ("ip", "tcp", "udp")]
    command += ["-otcp.desegment_tcp_streams:FALSE", "-otcp.analyze_sequence_numbers:FALSE"]
    command += [f"-o{name}.defragment:{str(reassemble).upper()}" for name in ("ip", "ipv6")]
    done = execute(*command)
    assert done.status == 0, done.stderr
    judged = []
    for line in done.stdout.splitlines():
        other_zero, *columns = line.split("\t")
        good, bad = [], []
        for name, column in zip(CHECKSUMMED, columns, strict=True):
            for status in column.split(","):
                # tshark faults a TCP checksum of 0xFFFF for 0, which is valid and Linux sends.
                if status == "1" or (status == "0" and name == "tcp" and other_zero):
                    good.append(name)
                elif status in ("0", "4"):  # wrong, or a 0 where that is illegal
                    bad.append(name)
        judged.append((good, bad))
    return judged


def assert_checksums(frames, *, reassemble=True) -> Counter:
    """Fails on a bad checksum, or on no good one. Returns how many are good, by protocol."""
    judged = judge_checksums(frames, reassemble=reassemble)
    faults = {number: bad for number, (_, bad) in enumerate(judged, 1) if bad}
    assert not faults, f"bad checksums, by frame number: {faults}"
    checked = Counter(name for good, _ in judged for name in good)
    assert checked, "there was no checksum to check"
    return checked
