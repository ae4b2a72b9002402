"""Under ASan and UBSan, each shipped NF replays real and damaged traffic, and spoils no sum."""

import functools
import random

import pytest
from forked import vigil
from kit import CAPTURES, write_nf
from nf_kit import (
    START,
    assert_checksums,
    build_nf,
    judge_checksums,
    replay_captures,
    setting_options,
    write_pcap,
)
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_RR, fragment
from scapy.layers.inet6 import (
    ICMPv6EchoRequest,
    ICMPv6PacketTooBig,
    IPv6,
    IPv6ExtHdrDestOpt,
    IPv6ExtHdrFragment,
    IPv6ExtHdrHopByHop,
)
from scapy.layers.l2 import ARP, Dot1AD, Dot1Q, Ether
from scapy.utils import checksum
from vigil.toolchain.locate import shipped_names

NOT_ETHERNET = CAPTURES / "linux-cooked-sll2.pcap"
HOST_MAC, NF_MAC = "02:00:00:00:00:01", "02:00:00:00:00:02"
ETHER = Ether(src=HOST_MAC, dst=NF_MAC)
INSIDE, OUTSIDE, SERVICE = "10.0.0.2", "198.51.100.7", "203.0.113.1"
DAMAGED_FRAMES = 1500
GAP = 2_000_000  # nanoseconds between generated frames: all of them take a few seconds

# Small tables fill up. Without routes, or with no charge for what goes out, little code would run.
SETTINGS = {
    "bridge": {"CAPACITY": 16, "statics": ["02:00:00:00:00:03 -1"]},
    "firewall": {
        "CAPACITY": 64,
        "rules": ["allow in tcp any any 10.0.0.0/8 80", "deny out udp 2001:db8:1::/48 any any 7"],
    },
    "lb": {"CAPACITY": 16},
    "nat": {"CAPACITY": 64},
    "policer": {"CAPACITY": 16, "POLICE_OUTBOUND": True, "RATE": "100kbit", "BURST": 3000},
    "router": {"routes": ["10.0.0.0/8 0", "0.0.0.0/0 1"]},
    # A port with an address takes only what is sent to its MAC address, and speaks ARP and ICMP.
    "router with addresses": {
        "routes": ["10.0.0.0/8 0", "0.0.0.0/1 1", "192.0.0.0/2 1 198.51.100.7"],
        "interfaces": [f"{SERVICE} 24 {NF_MAC}"],
        "ICMP_INTERVAL": 0,
    },
}


# A part of a system, such as auditbox/shim, forwards nothing alone, and has its own such tests.
@pytest.fixture(params=sorted({*(name for name in shipped_names() if "/" not in name), *SETTINGS}))
def run(request, tmp_path):
    """Replays {port: a capture or frames} through each NF in turn, sanitized."""
    options = setting_options(SETTINGS.get(request.param, {}), tmp_path)
    program = build_nf(request.param.split()[0], sanitize=True)
    return lambda inputs, *more: replay_captures(program, inputs, *options, *more)


def outputs(done):
    assert done.status == 0 and "Sanitizer" not in done.stderr, done.stderr
    return done.sent(0) + done.sent(1)


def on_both_ports(frames):
    """Each frame comes from inside and then from outside, which also has it meet its own state."""
    return {
        port: [(START + at * GAP + port, data) for at, data in enumerate(frames)] for port in (0, 1)
    }


def without_bad_checksums(frames, **options):
    judged = judge_checksums(frames, **options)
    return [data for data, (_, bad) in zip(frames, judged, strict=True) if not bad]


def ethernet_captures(port):
    if not CAPTURES.is_dir():
        pytest.skip(f"{CAPTURES} is not there")
    files = sorted(set(CAPTURES.glob("*.pcap*")) - {NOT_ETHERNET})
    assert files
    return [word for file in files for word in ("--in", f"{port}={file}")]


@functools.cache
def sound_public_frames():
    return without_bad_checksums(
        replay_captures(build_nf("nop"), {}, *ethernet_captures(0)).sent(1)
    )


def test_the_public_captures(run):
    for port in (0, 1):
        done = run({}, *ethernet_captures(port))
        outputs(done)
        assert done.port(port)["received"] >= len(sound_public_frames())
    assert_checksums(outputs(run(on_both_ports(sound_public_frames()))))
    run({0: NOT_ETHERNET}).assert_refused(NOT_ETHERNET, "Ethernet")


@functools.cache
def ordinary_frames():
    data = bytes(range(40))
    transports = [TCP(sport=4000, flags=flags) for flags in ("S", "SA", "A", "FA", "R")]
    transports += [TCP(options=[("MSS", 1400)]), UDP(sport=4000, dport=7) / data]
    packets = [IP(src=INSIDE, dst="203.0.113.2") / UDP(sport=4000, dport=7470)]  # lb's heartbeat
    for src, dst in ((INSIDE, OUTSIDE), (OUTSIDE, INSIDE), (OUTSIDE, SERVICE), (INSIDE, SERVICE)):
        ip, back = IP(src=src, dst=dst), IP(src=dst, dst=src)
        packets += [ip / each for each in (*transports, UDP(chksum=0) / data, ICMP(id=7) / data)]
        packets += [
            IP(src=src, dst=dst, ttl=1) / UDP(sport=4000, dport=7) / data,
            IP(src=src, dst=dst, options=IPOption_RR(routers=["0.0.0.0"])) / TCP(),
            ip / ICMP(type=3, code=4) / back / TCP(sport=80, dport=4000),
            *fragment(ip / UDP(sport=4000, dport=7) / data, 16),
            ARP(hwsrc=HOST_MAC, psrc=src, pdst=dst),
            ARP(op=2, hwsrc=HOST_MAC, psrc=src, hwdst=NF_MAC, pdst=dst),
        ]
    for src, dst in (("2001:db8::1", "2001:db8:1::1"), ("2001:db8:1::1", "2001:db8::1")):
        ip, back = IPv6(src=src, dst=dst), IPv6(src=dst, dst=src)
        packets += [ip / each for each in (*transports, ICMPv6EchoRequest())]
        packets += [
            ip / IPv6ExtHdrHopByHop() / IPv6ExtHdrDestOpt() / TCP(),
            ip / IPv6ExtHdrFragment(m=1) / UDP(sport=4000, dport=7) / data,
            ip / IPv6ExtHdrFragment(offset=6, nh=17) / data,
            ip / ICMPv6PacketTooBig() / back / TCP(sport=80, dport=4000),
        ]
    links = (ETHER / Dot1Q(vlan=5), ETHER / Dot1AD(vlan=6) / Dot1Q(vlan=5))
    frames = [ETHER / packet for packet in packets]
    frames += [link / packet for link in links for packet in packets[::7]]
    return [bytes(frame) for frame in frames]


def answers_to(frames):
    """Replies and errors for what an NF let out, which find the state that it made."""
    answers = []
    for ip in (packet[IP] for packet in map(Ether, frames) if packet.type == 0x0800):
        back = ETHER / IP(src=ip.dst, dst=ip.src)
        answers += [back / ICMP(type=11) / bytes(ip)[:length] for length in (28, 200)]
        if type(ip.payload) in (TCP, UDP):
            answers.append(back / type(ip.payload)(sport=ip.dport, dport=ip.sport))
    return [bytes(answer) for answer in answers]


def damage(frame, rng):
    """Changes header bytes or the length. An IPv4 header is mostly made to add up again."""
    data = bytearray(frame)
    for _ in range(rng.choice((0, 1, 1, 2, 4))):
        at = rng.randrange(min(len(data), 90))
        data[at] = rng.choice((0, 255, rng.randrange(256), data[at] ^ 1 << rng.randrange(8)))
    length = rng.choice((len(data), len(data), rng.randint(14, len(data)), len(data) + 9))
    data = data.ljust(9216, b"\xaa")[: 9216 if rng.random() < 0.01 else length]
    if data[12:14] == b"\x08\x00" and len(data) >= 34 and rng.random() < 0.9:
        if rng.random() < 0.5:
            data[16:18] = (len(data) - 14).to_bytes(2)
        data[24:26] = bytes(2)
        data[24:26] = checksum(bytes(data[14 : 14 + 4 * (data[14] & 15)])).to_bytes(2)
    return bytes(data)


def test_generated_and_damaged_frames(run):
    rng, frames = random.Random(1), ordinary_frames()
    frames = frames + answers_to(run(on_both_ports(frames)).sent(1)[:40])
    frames += [damage(frame, rng) for frame in rng.choices(frames, k=DAMAGED_FRAMES)]
    done = run(on_both_ports(frames))
    outputs(done)
    assert done.port(0)["received"] == done.port(1)["received"] == len(frames)

    # Damaged copies of one fragment would be reassembled differently once some are dropped.
    sound = without_bad_checksums(frames, reassemble=False)
    assert len(frames) / 3 < len(sound) < len(frames)
    checked = assert_checksums(outputs(run(on_both_ports(sound))), reassemble=False)
    assert checked["tcp"] and checked["udp"] and checked["icmp"]


FAULTS = """
uint8_t own[8] = {0};
int16_t by = (int8_t)pkt->data[1];
switch (pkt->data[0]) {
case 'E': return pkt->data[pkt->len + by] ? 0 : 1;
case 'S': return pkt->data[by] ? 0 : 1;
case 'G': vig_packet_resize(pkt, 0, by); return pkt->data[60] ? 0 : 1;
case 'C': vig_packet_resize(pkt, 0, by); return pkt->data[59] ? 0 : 1;
case 'L': return vig_checksum(pkt->data, pkt->len + by, 0) ? 0 : 1;
case 'M': memcpy(own, pkt->data, 8 + by); return own[0] ? 0 : 1;
default: return INT32_MAX + by ? 0 : 1;
}
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return write_nf(tmp_path_factory.mktemp("faulty"), FAULTS)


@pytest.mark.parametrize(
    ("command", "right", "wrong", "finding"),
    [
        ("E", -1, 0, "use-after-poison"),
        ("S", 0, -1, "use-after-poison"),
        ("G", 1, 0, "use-after-poison"),
        ("C", 0, -1, "use-after-poison"),
        ("L", 0, 1, "use-after-poison"),  # in libVig
        ("M", 0, 1, "stack-buffer-overflow"),
        ("O", 0, 1, "signed integer overflow"),
    ],
)
def test_a_fault_of_one_byte_is_found(faulty, command, right, wrong, finding):
    frames = [bytes([ord(command), by % 256]).ljust(60, b"x") for by in (right, wrong)]
    done = replay_captures(build_nf(faulty, sanitize=True), {0: frames})
    assert done.status == 1
    assert finding in done.stderr
    assert "in nf_process, on frame 2 of" in done.stderr
    assert list(done.out.iterdir()) == []


def test_the_commands_sanitize_only_when_asked(faulty, tmp_path):
    capture = write_pcap(tmp_path / "in.pcap", [b"E".ljust(60, b"\0")])
    options = "--in", f"0={capture}", "--out", tmp_path / "out"
    assert vigil("run", faulty, *options).returncode == 0
    report = vigil("run", faulty, *options, "--sanitize").stderr
    assert "AddressSanitizer" in report and "nf.c:9" in report
    assert vigil("build", faulty, "--sanitize").stdout.strip() == str(build_nf(faulty, True))
