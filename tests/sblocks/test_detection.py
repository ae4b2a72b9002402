"""The three functions find their attacks, and are silent on ordinary traffic."""

import pytest
from blocks_kit import (
    EXAMPLES,
    FAR,
    FAR6,
    HOST,
    HOST6,
    OTHER,
    ip,
    replay,
    replay_files,
    sblocks,
    tcp,
    udp,
    written,
)
from kit import CAPTURES, ROOT
from marks import needs_captures
from nf_kit import now_at, read_pcap, write_pcap
from scapy.layers.dns import DNS, DNSQR
from scapy.layers.inet import ICMP, TCP
from scapy.layers.inet6 import ICMPv6EchoRequest, IPv6ExtHdrDestOpt
from scapy.layers.ipsec import AH
from scapy.layers.l2 import Ether

WEB = "--rules", EXAMPLES / "web.rules"


def burst(frame, count, rate, port=1, start=0):
    return [(start + n / rate, port, frame) for n in range(count)]


@pytest.mark.parametrize(
    ("cause", "frame", "rate"),
    [
        ("SYN flood", tcp(FAR, HOST, 80, flags="S"), 1000),
        ("SYN flood", tcp(FAR6, HOST6, 80, flags="SEC"), 1000),
        ("UDP flood", udp(FAR, HOST, 7), 20000),
        ("ICMP flood", bytes(ip(FAR, HOST) / ICMP()), 200),
        ("ICMP flood", bytes(ip(FAR6, HOST6) / ICMPv6EchoRequest()), 200),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_flood_is_held_to_its_rate_and_other_traffic_passes(tmp_path, cause, frame, rate):
    """A burst of one second's worth, and then the rate for a tenth of a second."""
    others = [tcp(FAR, HOST, 80, b"data"), tcp(FAR, OTHER, 80, flags="S"), udp(FAR, OTHER, 53)]
    flood = burst(frame, rate * 3 // 2, rate * 15)
    done = replay("ddos", tmp_path, flood + [(0.09, 1, it) for it in others] + [(0.09, 0, frame)])
    sent = done.outcome.sent(0)
    assert sent.count(frame) == rate + (len(flood) - 1) // 15
    assert [it for it in sent if it != frame] == others and done.outcome.sent(1) == [frame]
    assert done.causes.keys() == {cause} and done.causes[cause] <= 111
    assert {it["dst"] for it in done.reports} <= {HOST, HOST6}


def query(name, kind="A"):
    return udp(HOST, FAR, 53, bytes(DNS(qd=DNSQR(qname=name, qtype=kind))))


def get(src, cookie=b"", path=b"/"):
    return tcp(src, FAR, 80, b"GET %s HTTP/1.1\r\nHost: example.org\r\n%s\r\n" % (path, cookie))


COOKIE = b"cookie: session=0123456789abcdef\r\n"
TROJAN = [
    tcp(HOST, FAR, 40000, b"SSH-2.0-OpenSSH_9.2\r\n", sport=22),
    get(HOST),
    tcp(HOST, FAR, 21, b"RETR tools.ZIP\r\n"),
    tcp(HOST, FAR, 6667, flags="S"),
]
LONG = f"{'a' * 60}.{'b' * 20}.example.org"
# Each has frames that are an attack, and frames that only just are not.
ATTACKS = {
    "scan": [[tcp(FAR, HOST, port, flags="S") for port in range(n)] for n in (201, 200)],
    "HTTP rate": [[get(HOST)] * 501, [get(HOST)] * 500 + [get(OTHER)]],
    "DNS tunnel": [
        [query(LONG)] * 20 + [query("a.org", "NULL")],
        [query(LONG)] * 20 + [query("www.example.org")] * 50,
    ],
    "stolen cookie": [
        [get(HOST, COOKIE), get(OTHER, COOKIE)],
        [get(HOST, COOKIE), get(HOST, COOKIE), get(OTHER, COOKIE.replace(b"f\r", b"0\r"))],
    ],
    "Trojan": [TROJAN, [TROJAN[at] for at in (0, 2, 1, 3)]],
}


@pytest.mark.parametrize("cause", ATTACKS)
def test_a_detector_alerts_at_the_attacks_last_frame_and_drops_nothing(tmp_path, cause):
    for frames, alerts in zip(ATTACKS[cause], (1, 0), strict=True):
        done = replay("ids", tmp_path, [(n / 1e6, 0, it) for n, it in enumerate(frames)])
        last = now_at((len(frames) - 1) / 1e6)
        assert [(it["cause"], it["time"]) for it in done.reports] == [(cause, last)] * alerts
        assert done.outcome.sent(1) == frames


def test_a_large_flow_is_reported_once_counting_both_ways(tmp_path):
    graph = (ROOT / "nf/sblocks/ids.click").read_text().replace("FlowMonitor", "FlowMonitor(10kB)")
    there, back = udp(HOST, FAR, 7, bytes(958)), udp(FAR, HOST, 40000, bytes(958), sport=7)
    traffic = burst(there, 9, 1, 0) + burst(back, 9, 1, 1, 0.5)
    done = replay(written(tmp_path, "small.click", graph), tmp_path, traffic)
    assert [(it["cause"], it["time"]) for it in done.reports] == [("large flow", now_at(5))]


def test_the_example_rules_alert_and_drop(tmp_path):
    frames = {
        1000001: tcp(FAR6, HOST6, 8080, b"GET /a/../../b HTTP/1.1\r\n"),
        1000002: tcp(FAR, HOST, 80, b"GET /../../ETC/passwd HTTP/1.1\r\n"),
        1000003: tcp(FAR, HOST, 1, flags="FPU"),
        1000004: tcp(FAR, HOST, 1, flags=""),
        1000005: bytes(ip(FAR, HOST) / ICMP() / bytes(1001)),
        1000006: query("VERSION.bind", "TXT"),
    }
    halves = [tcp(FAR, HOST, 80, b"GET /etc/pa"), tcp(FAR, HOST, 80, b"sswd HTTP/1.1\r\n")]
    traffic = [(n, 1, it) for n, it in enumerate([*frames.values(), *halves])]
    done = replay("ids", tmp_path, traffic, *WEB)
    assert [it["sid"] for it in done.reports] == list(frames)
    assert done.outcome.sent(0) == [it for _, _, it in traffic if it != frames[1000002]]
    words = "--in", f"1={tmp_path}/in1.pcap", "--out", tmp_path, "--unproved"
    said = sblocks("replay", "IDS", *WEB, *words)
    assert said.startswith(
        "2023-11-14 22:13:20.000000 alerts: signature 1000001 (path traversal): "
        f"tcp [{FAR6}]:40000 -> [{HOST6}]:8080, 99 bytes\n"
    )
    assert "8 frames came in, and 7 were forwarded" in said


def test_the_firewall_lets_in_replies_and_what_a_rule_allows(tmp_path):
    passed = [
        (0, 0, tcp(HOST, FAR, 443, flags="S")),
        (1, 1, tcp(FAR, HOST, 40000, flags="SA", sport=443)),
        (2, 1, tcp(FAR, HOST, 80, flags="S")),
        (3, 0, tcp(HOST, FAR, 40000, flags="SA", sport=80)),
    ]
    denied = [
        (4, 1, tcp(FAR, HOST, 22, flags="S")),
        (5, 1, tcp(FAR, OTHER, 80, flags="A")),
        (6, 0, tcp(HOST, FAR, 25, flags="S")),
        (7, 1, udp(FAR6, HOST6, 53)),
        (8, 0, bytes(ip(HOST6, FAR6) / IPv6ExtHdrDestOpt() / TCP(dport=25))),
        (9, 0, bytes(ip(HOST6, FAR6) / AH(nh=6, payloadlen=2, icv=bytes(4)) / TCP(dport=25))),
        (7202, 1, passed[1][2]),
    ]
    done = replay("firewall", tmp_path, passed + denied, "--rules", EXAMPLES / "office.txt")
    assert done.outcome.by_time == {now_at(t): [(1 - port, it)] for t, port, it in passed}
    assert [it["time"] for it in done.reports] == [now_at(t) for t, _, _ in denied]
    assert done.causes.keys() == {"denied"}


@pytest.mark.parametrize("function", ["ddos", "firewall", "ids"])
@needs_captures
def test_the_public_captures_cross_with_no_alert(tmp_path, function):
    for name in ("tcp-http-session", "dns-udp", "icmp-echo", "ipv6-icmp-echo"):
        timed = read_pcap(CAPTURES / f"{name}.pcap")
        client = Ether(timed[0][1]).payload.src
        sides = [[it for it in timed if (Ether(it[1]).payload.src != client) == n] for n in (0, 1)]
        files = [(n, write_pcap(tmp_path / f"{n}.pcap", it)) for n, it in enumerate(sides)]
        done = replay_files(function, tmp_path, files, *WEB * (function == "ids"))
        assert all(sides) and not done.reports
        assert [done.outcome.timed(1), done.outcome.timed(0)] == sides
