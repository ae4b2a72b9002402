"""Times each reader of typed files at its usual size, and at ten and a hundred times that."""

import gc
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from ipaddress import IPv4Address
from pathlib import Path
from tempfile import TemporaryDirectory

from vigil.control.auditbox.policy.read import read_policy
from vigil.control.sblocks import firewall
from vigil.control.sblocks.snort import read as snort
from vigil.control.sdnsec.topology.read import read_topology
from vigil.control.splitbox.compiler import compile_rules
from vigil.toolchain import pcap
from vigil.toolchain.build import build
from vigil.toolchain.graphs.graph import read_graph
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf
from vigil.validator.spec.source import load

from bench.dataplane import output_of

_SCALES, _TURNS = (1, 10, 100), 5


@dataclass(frozen=True)
class Reader:
    name: str
    usual: int
    unit: str
    text: Callable[[int], str]
    read: Callable[[Path], object]


def _address(number: int) -> IPv4Address:
    """Each is in a /24 of its own, and they are scattered."""
    return IPv4Address(number * 2654435761 % 2**24 << 8)


def _lines(line: Callable[[int], str], first: str = "") -> Callable[[int], str]:
    return lambda size: first + "".join(f"{line(at)}\n" for at in range(size))


def _policy(size: int) -> str:
    classes = "".join(f"class c{at} tcp to port {at}\n" for at in range(size // 16))
    edges = "pipelet p{0}\nlan -> fw.0 if c{1}\nfw.1 -> wan if c{1}\n"
    pipelets = "".join(edges.format(at, at % (size // 16)) for at in range(size * 5 // 16))
    return f"gateway lan\ngateway wan\nnf fw = nop\n{classes}{pipelets}"


def _topology(size: int) -> str:
    hosts, leaves = size // 5, size // 50 + 2
    lines = ["switch spine", *(f"switch s{at}\nlink s{at} -- spine" for at in range(leaves))]
    lines += (f"host h{at} at s{at % leaves}" for at in range(hosts))
    lines += (
        f"allow h{at % hosts} -> h{at // hosts % hosts} monitor" for at in range(size * 3 // 4)
    )
    return "\n".join(lines)


def _splitbox(size: int) -> str:
    """In groups, since a path has at most 128 matches."""
    lines = ["blinds 16"]
    for at in range(size):
        lines += [f"{'else ' * bool(at)}if to {_address(at)}/24"] * (at % 50 == 0)
        lines.append(f"accept tcp from {_address(at)} to port 80")
    return "\n".join([*lines, "end"])


def _graph(size: int) -> str:
    """Classifiers in a row, each with 15 outputs."""
    patterns = ", ".join(f"proto {at}" for at in range(14))
    lines = ["FromDevice(0) -> c0;", f"c{size // 15} :: Discard; out :: ToDevice(1);"]
    for at in range(size // 15):
        lines.append(f"c{at} :: IPClassifier({patterns}, -)[14] -> c{at + 1};")
        lines += (f"c{at}[{output}] -> out;" for output in range(14))
    return "\n".join(lines)


def _replay(program: Path, option: str, path: Path) -> None:
    (empty := path.with_name("empty.pcap")).write_bytes(pcap.HEADER)
    words = [str(program), f"--in=0={empty}", f"--out={path.with_name('out')}", f"{option}{path}"]
    output_of(words, path.name)


_SPEC = _lines(lambda at: f"if port == {at}: assert pkt.data[{at}] & 15 != PORTS + 1")
_RULES = _lines(lambda at: f"allow in tcp any any {_address(at)}/24 80")
_SNORT = _lines(
    lambda at: f'alert tcp any any -> $HOME_NET 80 (msg:"a"; content:"GET /{at}"; sid:{at};)',
    "var HOME_NET [10.0.0.0/8]\n",
)
IN_PYTHON = (
    Reader("spec", 100, "lines", _SPEC, load),
    Reader("AuditBox policy", 32, "lines", _policy, read_policy),
    Reader("SDNsec topology", 12, "lines", _topology, read_topology),
    Reader("SplitBox rules", 30, "rules", _splitbox, compile_rules),
    Reader("graph", 15, "connections", _graph, read_graph),
    Reader("S-Blocks firewall", 500, "rules", _RULES, partial(firewall.read_rules, capacity=65536)),
    Reader("Snort rules", 500, "rules", _SNORT, lambda path: snort.read_rules([path])),
)
# With the NF that reads each, and its option.
_IN_C = (
    ("rules", 650, _RULES, "firewall", "--table=rules="),
    ("routes", 10_000, _lines(lambda at: f"{_address(at)}/24 1"), "router", "--table=routes="),
    ("messages", 10_000, _lines(lambda at: f"1 {at:064x}"), "sblocks/switch", "--control="),
)


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _least_seconds(reader: Reader, sizes: Sequence[int], folder: Path) -> list[float]:
    """The sizes take turns, so that a busy spell slows them all."""
    paths = [folder / f"size-{size}" for size in sizes]
    for path, size in zip(paths, sizes, strict=True):
        path.write_text(reader.text(size))

    def seconds(path: Path) -> float:
        gc.collect()
        start = _cpu_seconds()
        reader.read(path)
        return _cpu_seconds() - start

    turns = [list(map(seconds, paths)) for _ in range(_TURNS)]
    return [min(column) for column in zip(*turns, strict=True)]


def _cells(reader: Reader, times: Sequence[float]) -> list[str]:
    """The second ratio is of differences, which leave out any fixed cost."""
    usual, tenfold, hundredfold = times
    ratios = f"{tenfold / usual:.1f}", f"{(hundredfold - tenfold) / (tenfold - usual):.1f}"
    figures = (f"{1000 * it:,.1f}" for it in times)
    return [reader.name, f"{reader.usual:,} {reader.unit}", *figures, *ratios]


def rows() -> Iterator[list[str]]:
    gc.freeze()  # or only the largest files would pay for a pass over all that has been imported
    in_c = (
        Reader(name, usual, "lines", text, partial(_replay, build(compile_nf(locate(nf))), option))
        for name, usual, text, nf, option in _IN_C
    )
    for reader in (*IN_PYTHON, *in_c):
        with TemporaryDirectory() as folder:
            sizes = [reader.usual * scale for scale in _SCALES]
            yield _cells(reader, _least_seconds(reader, sizes, Path(folder)))
