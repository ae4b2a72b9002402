"""Made-up traffic, and functions run over it as `vigil sblocks replay` runs them."""

import json
from collections import Counter
from dataclasses import dataclass

import forked
from kit import ROOT
from nf_kit import Outcome, now_at, write_pcap
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether

EXAMPLES = ROOT / "examples" / "sblocks"
ETHER = Ether(src="02:00:00:00:01:01", dst="02:00:00:00:01:02")
HOST, OTHER, FAR = "10.0.0.5", "10.0.0.6", "198.51.100.7"
HOST6, FAR6 = "2001:db8:1::5", "2001:db8:2::7"


def ip(src, dst):
    return ETHER / (IPv6 if ":" in src else IP)(src=src, dst=dst)


def tcp(src, dst, dport, data=b"", flags="PA", sport=40000):
    return bytes(ip(src, dst) / TCP(sport=sport, dport=dport, flags=flags) / data)


def udp(src, dst, dport, data=b"", sport=40000):
    return bytes(ip(src, dst) / UDP(sport=sport, dport=dport) / data)


def written(folder, name, *lines):
    (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder / name


def sblocks(*words, status=0):
    done = forked.vigil("sblocks", *words)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout + done.stderr * (status == 2)


@dataclass
class Run:
    reports: list[dict]
    outcome: Outcome

    @property
    def causes(self):
        return Counter(it["cause"] for it in self.reports)


def replay_files(graph, folder, inputs, *words):
    ins = (word for port, file in inputs for word in ("--in", f"{port}={file}"))
    said = sblocks("replay", graph, *ins, "--out", folder / "out", "--unproved", "--json", *words)
    return Run(list(map(json.loads, said.splitlines())), Outcome(0, "", "", folder / "out"))


def replay(graph, folder, traffic, *words):
    """The traffic is (seconds, port, frame), in any order."""
    ports = {}
    for seconds, port, frame in sorted(traffic, key=lambda it: it[0]):
        ports.setdefault(port, []).append((now_at(seconds), bytes(frame)))
    files = [(n, write_pcap(folder / f"in{n}.pcap", it, nano=True)) for n, it in ports.items()]
    return replay_files(graph, folder, files, *words)
