"""Made-up Snort rules, each with what its text plainly means. Nothing of the reader's is used."""

from dataclasses import dataclass

from blocks_kit import FAR, FAR6, HOST, HOST6, OTHER, ip
from scapy.layers.inet import ICMP, TCP, UDP
from scapy.layers.inet6 import ICMPv6EchoRequest

VARIABLES = "var HOME_NET [10.0.0.0/8,2001:db8:1::/48]", "portvar WEB [80,8080]"
ALL = {HOST, OTHER, FAR, HOST6, FAR6}
ADDRESSES = {
    "any": ALL,
    "$HOME_NET": {HOST, OTHER, HOST6},
    f"[10.0.0.0/28,!{OTHER}]": {HOST},
    f"[{FAR},{FAR6}]": {FAR, FAR6},
}
SOURCES = ADDRESSES | {"!$HOME_NET": {FAR, FAR6}}
NUMBERS = {53, 80, 81, 8080, 40000}
PORTS = {"any": NUMBERS, "$WEB": {80, 8080}, "!80": NUMBERS - {80}, "81:": {81, 8080, 40000}}
SIZES = {"12": {12}, "<9": range(9), ">20": range(21, 99), "8<>20": range(9, 20)}
FLAGS = {
    "PA": lambda has: has == set("PA"),
    "A+": lambda has: "A" in has,
    "*FU": lambda has: bool(has & set("FU")),
    "!P": lambda has: "P" not in has,
    "A,P": lambda has: has - {"P"} == {"A"},
}
WORDS = (
    b"abcd",
    b"ABCD",
    b"abcde",
    b"bcda",
    b'!"#$',
    b"x;",
    b"\0\xff\0\xff",
    b"a",
    b"[\\]^",
    b"{|}~",
)


@dataclass
class Packet:
    protocol: str
    src: str
    sport: int
    dst: str
    dport: int
    flags: str
    data: bytes

    def __bytes__(self):
        ports = {"sport": self.sport, "dport": self.dport}
        ping = ICMPv6EchoRequest() if ":" in self.src else ICMP()
        inner = {"tcp": TCP(flags=self.flags, **ports), "udp": UDP(**ports), "icmp": ping}
        return bytes(ip(self.src, self.dst) / inner[self.protocol] / self.data)


def packet(rng):
    src, dst = rng.sample(rng.choice([(HOST, OTHER, FAR), (HOST6, FAR6)]), 2)
    sport, dport = rng.choices(sorted(NUMBERS), k=2)
    data = b"".join(rng.choices(WORDS, k=rng.randrange(8)))
    flags = rng.choice(("A", "PA", "FA", "UPA"))
    return Packet(rng.choice(("tcp", "udp", "icmp")), src, sport, dst, dport, flags, data)


def _content(rng, is_absent):
    word, nocase = rng.choice(WORDS), rng.random() < 0.5
    offset, depth = rng.choice((0, 0, 1, 4)), rng.choice((None, None, len(word), len(word) + 5))
    written = "".join(chr(it) if chr(it).isalpha() and it < 128 else f"|{it:02x}|" for it in word)
    text = f'content:{"!" * is_absent}"{written}";' + " nocase;" * nocase
    text += f" offset:{offset};" * bool(offset) + f" depth:{depth};" * bool(depth)

    def holds(it):
        window = it.data[offset:][:depth]
        return (
            bool(it.data)
            and (word.lower() in window.lower() if nocase else word in window) != is_absent
        )

    return text, holds


def rule(rng, sid):
    """Its text after the action, and whether a packet meets it."""
    protocol, arrow = rng.choice(("tcp", "udp", "icmp", "ip")), rng.choice(("->", "->", "<>"))
    src = rng.choice(list(SOURCES))
    dst = "any" if src[0] == "!" else rng.choice(list(ADDRESSES))
    sport, dport = rng.choices(list(PORTS), k=2) if protocol in ("tcp", "udp") else ("any", "any")
    sport, dport = ("any", "any") if src[0] == "!" else (sport, dport)
    parts = [_content(rng, at > 0 and rng.random() < 0.4) for at in range(rng.choice((1, 2, 2, 3)))]
    if rng.random() < 0.3:
        size = rng.choice(list(SIZES))
        parts.append((f"dsize:{size};", lambda it: len(it.data) in SIZES[size]))
    if protocol == "tcp" and rng.random() < 0.7:
        flags = rng.choice(list(FLAGS))
        parts = [*parts[:1], (f"flags:{flags};", lambda it: FLAGS[flags](set(it.flags)))]

    def leads(one, its_port, other, other_port):
        addressed = one in SOURCES[src] and other in ADDRESSES[dst]
        return addressed and its_port in PORTS[sport] and other_port in PORTS[dport]

    def holds(it):
        is_between = leads(it.src, it.sport, it.dst, it.dport)
        is_between |= arrow == "<>" and leads(it.dst, it.dport, it.src, it.sport)
        return protocol in ("ip", it.protocol) and is_between and all(f(it) for _, f in parts)

    options = " ".join(text for text, _ in parts)
    return f"{protocol} {src} {sport} {arrow} {dst} {dport} ({options} sid:{sid};)", holds
