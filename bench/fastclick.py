"""Times FastClick's NAT and learning switch, in turns with ours."""

import contextlib
import random
import shutil
import statistics
import struct
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vigil.toolchain import pcap
from vigil.validator.errors import InputError

from bench import dataplane
from bench.dataplane import Case, CheckFailed, Rates, Spread
from bench.programs import build_program
from bench.scripts import checksum

SIZE = 65_536
BURST, FRAME, TIMED_ROUNDS = 32, 64, 4
TCP, UDP, SYN, ACK = 6, 17, 2, 16
EXTERNAL, FIRST_PORT = 0xCB007101, 1024
PATIENCE = 60  # seconds, for one run of click

# Like a NIC, it gives each frame a buffer of its own. The source MAC's low bits are the port.
SOURCE = "elementclass Ports {{ input -> StoreData(0, \\<02>) -> by :: Classifier({}); {} }}"
NAT = """
elementclass Sound {
  input -> Classifier(12/0800) -> CheckIPHeader(OFFSET 14, CHECKSUM true) -> DecIPTTL -> output
}
nat :: IPRewriter(pattern 203.0.113.1 1024-65535# - - 1 0, drop);
ports[0] -> Sound -> [0]nat[0] -> out0;
ports[1] -> Sound -> [1]nat[1] -> out1;
"""
BRIDGE = "bridge :: EtherSwitch;" + "".join(
    f"ports[{port}] -> [{port}]bridge[{port}] -> out{port};" for port in range(4)
)
# The second figure in schedstat is the time for which another process had the core.
CLOCK = "$(now) $(cat /proc/self/schedstat)"
# In the order of a run. Those of `bare` go from the source straight to a sink.
REPLAYS = (
    ("warming", "timed", "bare"),
    ("before", "timed", "bare"),
    ("filling", "filling", "ports"),
    ("timed", "timed", "ports"),
    ("after", "timed", "bare"),
)

Endpoint = tuple[int, int, int]  # MAC, address and port


class Unavailable(Exception):
    """There is no FastClick to time."""


@dataclass(frozen=True)
class Packet:
    sent: bytes
    leaves_as: bytes
    port: int | None  # by which it must leave, if at all


@dataclass(frozen=True)
class Job:
    nf: str
    flows: int
    ports: int
    elements: str
    filling: list[Packet]  # makes every entry, and then warms the caches
    timed: list[Packet]

    def expected(self, port: int) -> list[bytes]:
        return [it.leaves_as for it in (*self.filling, *self.timed) if it.port == port]


@dataclass(frozen=True)
class Comparison:
    flows: int
    rates: Rates
    source: Spread  # nanoseconds for a packet, which are not in FastClick's figure


def frame(source: Endpoint, to: Endpoint, protocol: int, ttl: int = 64, flags: int = ACK) -> bytes:
    addresses = struct.pack("!II", source[1], to[1])
    ip = struct.pack("!HHIBB", 0x4500, FRAME - 14, 0, ttl, protocol)
    l4 = struct.pack("!HHH6xBB16x", source[2], to[2], FRAME - 34, 0x50, flags)
    l4_sum = checksum(addresses + struct.pack("!HH", protocol, len(l4)) + l4)
    if protocol == UDP and not any(l4_sum):
        l4_sum = b"\xff\xff"
    at = 16 if protocol == TCP else 6
    ethernet = to[0].to_bytes(6) + source[0].to_bytes(6) + b"\x08\x00"
    return ethernet + ip + checksum(ip + addresses) + addresses + l4[:at] + l4_sum + l4[at + 2 :]


def _flow_count(capacity: int, lanes: int) -> int:
    """As many as the harness gives our NF."""
    return round(0.9 * capacity / (BURST * lanes)) * BURST * lanes


def _in_bursts(lanes: Sequence[Sequence[Packet]]) -> list[Packet]:
    starts = range(0, len(lanes[0]), BURST)
    return [packet for at in starts for lane in lanes for packet in lane[at : at + BURST]]


def nat_job(size: int) -> Job:
    dice, flows = random.Random(0), _flow_count(min(size, 65536 - FIRST_PORT), 1)
    openings, requests, replies = [], [], []
    for index, number in enumerate(dice.sample(range(2**32), flows)):
        host = (0x020100000000 | number >> 8 << 2, 0x0A000000 | number >> 8, 32768 + number % 256)
        peer = (0x020200000001, dice.randrange(32 << 24, 96 << 24), dice.randrange(1024, 33792))
        mapped = (host[0], EXTERNAL, FIRST_PORT + index)  # the pattern gives ports out in order
        kind = dice.choice((TCP, UDP))
        openings.append(
            Packet(frame(host, peer, kind, flags=SYN), frame(mapped, peer, kind, 63, SYN), 1)
        )
        requests.append(Packet(frame(host, peer, kind), frame(mapped, peer, kind, 63), 1))
        replies.append(Packet(frame(peer, mapped, kind), frame(peer, host, kind, 63), 0))

    def one_round() -> list[Packet]:
        return _in_bursts([dice.sample(requests, flows), dice.choices(replies, k=flows)])

    timed = [packet for _ in range(TIMED_ROUNDS) for packet in one_round()]
    return Job("nat", flows, 2, NAT, openings + one_round(), timed)


def bridge_job(size: int) -> Job:
    dice, flows = random.Random(0), _flow_count(size, 4)
    numbers = dice.sample(range(2**30), flows)
    macs = [[0x020100000000 | n << 2 | port for n in numbers[port::4]] for port in range(4)]
    rest = frame((0, 0x0A000001, 32768), (0, 0x0A000002, 32768), UDP)[12:]

    def packet(source: int, to: int) -> Packet:
        data = to.to_bytes(6) + source.to_bytes(6) + rest
        return Packet(data, data, None if to == source else to % 4)

    def lane(port: int) -> list[Packet]:
        others = [mac for group in macs for mac in group if mac % 4 != port]
        return [packet(mac, dice.choice(others)) for mac in dice.sample(macs[port], flows // 4)]

    def one_round() -> list[Packet]:
        return _in_bursts([lane(port) for port in range(4)])

    # A frame to its own sender is learnt from, and not flooded.
    greetings = [packet(mac, mac) for group in macs for mac in group]
    timed = [packet for _ in range(TIMED_ROUNDS) for packet in one_round()]
    return Job("bridge", flows, 4, BRIDGE, greetings + one_round(), timed)


def _write_capture(path: Path, packets: Iterable[Packet]) -> None:
    record = struct.pack("=IIII", 1, 0, FRAME, FRAME)
    header = struct.pack("=IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, FRAME, 1)
    path.write_bytes(header + b"".join(record + packet.sent for packet in packets))


def _read_capture(path: Path) -> list[bytes]:
    return [frame for _, frame, _ in pcap.read(path)]


def _mended(data: bytes) -> bytes:
    """IPRewriter writes a UDP checksum of 0xffff as 0, which a receiver accepts too."""
    is_zero = data[23:24] == bytes([UDP]) and data[40:42] == bytes(2)
    return data[:40] + b"\xff\xff" + data[42:] if is_zero else data


def configuration(job: Job, records: bool) -> str:
    ports = range(job.ports)
    patterns = ", ".join(f"11/{port:02x}%03" for port in ports)
    lines = [
        SOURCE.format(patterns, "".join(f"by[{port}] -> [{port}]output;" for port in ports)),
        "ports :: Ports; bare :: Ports;",
        *(f"bare[{port}] -> Discard;" for port in ports),
        *(f"out{port} :: {f'ToDump(out{port}.pcap)' if records else 'Discard'};" for port in ports),
        job.elements,
    ]
    steps = []
    for name, capture, to in REPLAYS:
        options = f"ACTIVE false, STOP true, BURST {BURST}"
        lines.append(f"{name} :: FromDump({capture}.pcap, {options}) -> {to};")
        steps += [f"set start {CLOCK}", f"write {name}.active true", "pause"]
        steps.append(f'print "{name} $start {CLOCK};"')
    steps += [f'print "out{port} $(out{port}.count);"' for port in ports]
    return "\n".join([*lines, f"DriverManager({', '.join(steps)}, stop);"])


def _run(click: Path, *words: str, folder: Path | None = None) -> str:
    try:
        done = subprocess.run(
            [click, *words],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=PATIENCE,
        )
    except OSError as error:
        raise InputError(f"cannot run {click}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{click} did not end in {PATIENCE} s") from None
    if done.returncode != 0:
        why = "\n".join(done.stderr.strip().splitlines()[:5])
        raise InputError(
            f"{click} failed, with status {done.returncode}\n{why}".strip(),
            remedy="It must be FastClick at user level, configured with --enable-etherswitch.",
        )
    return done.stdout


def find_click() -> Path:
    found = shutil.which("click")
    if not found:
        raise Unavailable("there is no click on PATH")
    with contextlib.suppress(InputError):
        # FastClick's own --version can crash.
        if _run(Path(found), "-e", 'DriverManager(print "$(add 40 2)", stop)').strip() == "42":
            return Path(found).absolute()
    raise Unavailable(f"{found} is not FastClick, or cannot run")


def _nanoseconds(words: Sequence[str]) -> float:
    start, _, waited_before, _, end, _, waited, _ = map(float, words)
    return (end - start) * 1e9 - (waited - waited_before)


def replay(click: Path, job: Job, folder: Path, records: bool = False) -> tuple[float, float]:
    """Nanoseconds for a packet: in the NF, and in the source and sink."""
    (folder / "job.click").write_text(configuration(job, records))
    output = _run(click, "job.click", folder=folder)
    try:
        lines = {name: words for name, *words in map(str.split, output.split(";")[:-1])}
        times = {name: _nanoseconds(lines[name]) / len(job.timed) for name, _, _ in REPLAYS}
        counts = [int(lines[f"out{port}"][0]) for port in range(job.ports)]
    except (KeyError, ValueError):
        raise InputError(f"{click} did not print its times and counts: {output[:200]!r}") from None
    for port, count in enumerate(counts):
        expected, where = job.expected(port), f"{job.nf}: FastClick's port {port}"
        if count != len(expected):
            raise CheckFailed(f"{where} sent {count:,} frames, and not {len(expected):,}")
        if records and [*map(_mended, _read_capture(folder / f"out{port}.pcap"))] != expected:
            raise CheckFailed(f"{where} sent the wrong bytes")
    source = statistics.mean([times["before"], times["after"]])
    return times["timed"] - source, source


@contextlib.contextmanager
def checked_captures(click: Path, job: Job) -> Iterator[Path]:
    """A folder of the job's traffic, for which FastClick has sent every byte that it should."""
    with tempfile.TemporaryDirectory(prefix="vigil-fastclick-") as name:
        folder = Path(name)
        _write_capture(folder / "filling.pcap", job.filling)
        _write_capture(folder / "timed.pcap", job.timed)
        replay(click, job, folder, records=True)
        for port in range(job.ports):
            (folder / f"out{port}.pcap").unlink()
        yield folder


def compare(click: Path, job: Job, size: int, turns: int) -> Comparison:
    case = Case(job.nf, size, "steady")
    ours, theirs, sources = [], [], []
    with checked_captures(click, job) as folder:
        command = dataplane.command(build_program(job.nf), case, 0.1, "ours")
        with dataplane.one_core():
            for _ in range(turns):
                ours.append(dataplane.measure_rates(case, command).nanoseconds["ours"].median)
                time, source = replay(click, job, folder)
                theirs.append(time)
                sources.append(source)
    rates = dataplane.rates_of(case, {"ours": ours, "fastclick": theirs}, {})
    return Comparison(job.flows, rates, Spread.of(sources))


def comparisons(click: Path, seconds: float) -> Iterator[Comparison]:
    for make_job in (nat_job, bridge_job):
        yield compare(click, make_job(SIZE), SIZE, turns=3 + round(4 * seconds))
