"""Each kind of file that people type: a sample, its reader, and ways to damage it."""

import ast
import re
import subprocess
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kit import ROOT
from vigil.control.auditbox.policy.read import read_policy
from vigil.control.sblocks import firewall
from vigil.control.sblocks.snort import read as snort
from vigil.control.sdnsec.topology.read import read_topology
from vigil.control.splitbox.compiler import compile_rules
from vigil.toolchain.clang import C_FLAGS, find_clang
from vigil.toolchain.glue import glue_source
from vigil.toolchain.graphs.graph import read_graph
from vigil.toolchain.graphs.writing import c_of
from vigil.toolchain.key_files import read_key
from vigil.toolchain.locate import locate
from vigil.toolchain.paths import LIBVIG, RUNTIME
from vigil.toolchain.program import compile_nf
from vigil.validator.errors import InputError
from vigil.validator.spec.source import load

MIB = 1 << 20


@dataclass(frozen=True)
class Kind:
    sample: str
    read: Callable[[Path], object] | str  # or, for a reader in C, its name to the driver
    most: int  # bytes
    has_case: bool = False
    holds: str = ""  # a part of what the sample means, as it is shown


def _policy(path):
    return re.sub(r"line=\d+", "", repr(read_policy(path).chain)).lower()


def _firewall(path):
    return [row for row in firewall.read_rules(path, 65536) if row]


def _snort(path):
    """A rule that is left out counts as a refusal."""
    found = snort.read_rules([path])
    for where, reason in found.left_out:
        raise InputError(reason, where, "it is left out")
    return found.rows


def _example(name):
    return (ROOT / "examples" / name).read_text()


SPEC = """\
from state import macTable

def known(address):
    return address in macTable and not macTable.full

if pkt.tcp and SYN in pkt.tcp.flags:
    for at in range(2):
        assert pkt.data[at] & 0xF0 != 1_000 // PORTS
elif known(pkt.dst_mac):
    return macTable[pkt.dst_mac], pkt
"""
# No filter: libpcap would look up a damaged word as a host's name.
POLICY = """\
chain Full-1
mode flow
gateway lan interface eth1
nf fw = firewall
    set UDP_TIMEOUT = 1m
    set LABEL = "a#b"
nf nop
gateway wan
boot fw on nfos with 1GiB
class web = tcp from 10.0.0.0/8 port 1024-65535 to port 80
class six icmp6 to 2001:db8::/32
pipelet out:
    lan -> fw.0 if web on violation drop
    lan->nop.0
    fw.1 -> nop.0
    nop.3 -> wan
sample 0.5% of flows
rotate every 1h30min
probe every 1.5 s
log rate 1 MB/s
keep logs for 30d up to 2GiB
flows 1_000
"""
TOPOLOGY = _example("sdnsec/leaf-spine.topology") + (
    "class web = tcp to port 80\nkeep logs for 2d 12h up to 1GB\npoll every 2s\n"
    "allow alice <-> bob if web or telnet via spine1 then leaf3 then spine2, report nowhere\n"
)
SPLITBOX = _example("splitbox/firewall.rules") + (
    "rewrite tcp to port 81 -> to 10.0.0.5 port 8080 and accept\nblinds 16\nrenew every 1m\n"
)
GRAPH = _example("sblocks/shaper.click") + (
    "FromDevice(2) -> c :: Classifier(12/0800 !47/02%12, -) -> excess;\n"
    "c[1] -> i :: IPClassifier(not (udp or src net 10.0.0.0/8) and port 1-9) -> excess;\n"
)
RULES = "allow in tcp any any 10.0.0.0/24 80-81\n\ndeny out icmp6 2001:db8::/32 * ::1 any\n"
SNORT = """\
var HOME_NET [10.0.0.0/8, !10.1.0.0/16, 2001:db8:1::/48]
portvar WEB [80, 8080:8081]
alert tcp any any -> $HOME_NET $WEB (msg:"a (b) #c"; content:"GET|20 2f|", depth 5; sid:1;)
drop tcp any any <> any !22 (flags:S+,CE; dsize:1<>9; content:!"A\\;"; nocase; sid:2;)
"""
STATIONS = f"02:00:00:00:00:0a ::ffff:1.2.3.4 {'ab' * 15} on 1.5s 10Gbit\n"
KEY = f"# vigil-key 1\n{bytes(range(160, 192)).hex()}\n"
KINDS = {
    "spec": Kind(SPEC, lambda path: ast.dump(load(path).tree), MIB, True, "value=1000"),
    "policy": Kind(POLICY, _policy, MIB, holds="rotation=5400000000000"),
    "topology": Kind(TOPOLOGY, read_topology, MIB, holds="via=(40963, 40962, 40964)"),
    "splitbox": Kind(SPLITBOX, lambda path: compile_rules(path).box, MIB, holds="blinds=16"),
    "graph": Kind(GRAPH, lambda path: c_of(read_graph(path)), MIB, holds="50000000"),
    "firewall": Kind(RULES, _firewall, 64 * MIB, holds="deny out icmp6 2001:db8::/32 any ::1"),
    "snort": Kind(SNORT, _snort, 64 * MIB, holds="10.128.0.0/9 8080-8081"),
    "key": Kind(KEY, lambda path: read_key(path).hex(), 4096, holds="a0a1a2"),
    "key in C": Kind(KEY, "key", 4096, holds="a0a1a2"),
    "routes": Kind(
        "10.0.0.0/8 0\n192.0.2.0/24 0\n0.0.0.0/0 1\n", "routes", 256 * MIB, holds="10011001"
    ),
    "rules": Kind(RULES, "rules", 256 * MIB, holds="50005100"),
    "table": Kind(STATIONS, "stations", 256 * MIB, holds="ffff01020304abab"),
    "messages": Kind(
        "# vigil-records 1\n1.5 c0ffee\n2 0xde:ad be-ef\n3\n",
        "messages",
        256 * MIB,
        holds="1500000000:c0ffee 2000000000:deadbeef 3000000000:",
    ),
}


def _build_driver(folder):
    nf = ROOT / "tests/typed/nf.c"
    (folder / "glue.c").write_text(glue_source(compile_nf(locate(str(nf)))))
    names = "load rows columns units assign settings key_text"
    names += " linux/text_file linux/table_files linux/records linux/key_file"
    sources = [RUNTIME / f"{name}.c" for name in names.split()]
    sources += [LIBVIG / f"{name}.c" for name in ("map", "vector", "lpm", "signatures")]
    flags = [*C_FLAGS, "-O0", "-D_GNU_SOURCE", f"-I{RUNTIME}", "-fsanitize=address,undefined"]
    files = [nf.with_name("driver.c"), nf, "glue.c", *sources]
    command = [find_clang(), *flags, "-fno-sanitize-recover=all", "-o", "driver", *files]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "driver"


@contextmanager
def c_readers(folder):
    """A function of a reader's name and a path. It runs the runtime's C under sanitizers."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(_build_driver(folder), env={}, **pipes) as driver:

        def read(name, path):
            driver.stdin.write(f"{name} {path}\n".encode())
            driver.stdin.flush()
            said, status = driver.stdout.readline(), int(driver.stdout.readline())
            assert status in (0, 2), "it crashed, or a sanitizer stopped it"
            if status:
                raise InputError(said.decode(errors="replace").strip())
            return said.decode().strip()

        yield read


_PIECES = [
    *(bytes([it]) for it in b'\0\t\n\r\x0c\x1b "#$%()*,-./:;!=[\\]_|0\x80\xff'),
    *(it.encode() for it in ("\ufeff", "\xa0", "\u2028", "\u0663", "\u0130", "\u017f", "\xb2")),
    *(b"->", b"::", b"/*", b"//", b"-1", b"1e9", b"0x", b"1..2", b"any", b"\\\n", b"\xff\xfe"),
    *(b"%d" % (2**bits + by) for bits in (8, 16, 32, 64, 128) for by in (-1, 0)),
    *(b"9" * 5000, b"(" * 300, b"[" * 300, b"!" * 300),
]


def damaged(sample, dice):
    """Comments are taken out first, since damage to them shows little."""
    text = re.sub(r"(?m)^(#(?! vigil)|//).*\n", "", sample).encode()
    for _ in range(dice.choice((1, 1, 2, 4))):
        parts = re.findall(dice.choice((rb"\w+|\W", rb"\S+|\s", rb".*\n|.+", rb"(?s).")), text)
        if parts:
            at, other = dice.randrange(len(parts)), dice.choice(parts)
            piece, noise = dice.choice(_PIECES), dice.randbytes(1)
            choices = (b"", other, piece, noise, other + parts[at], piece + parts[at])
            parts[at] = dice.choice((*choices, parts[at] * dice.choice((2, 40))))
            text = b"".join(parts[: at + 1] if dice.random() < 0.05 else parts)
    return text
