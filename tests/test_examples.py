"""The VXLAN end point and the DNS rate limiter: their proofs, and Linux's and Scapy's opinions."""

import pytest
from kit import ROOT
from marks import slow
from nf_kit import assert_checksums, replay
from planted_kit import assert_refuted, findings, planted
from scapy.layers.dns import DNS, DNSQR, DNSRR
from scapy.layers.inet import IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import ARP, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

TUNNEL, LIMITER = ROOT / "examples/vxlan", ROOT / "examples/dns_rrl"
OWN, HOP, NEAR, FAR = (f"02:00:00:00:00:0{n}" for n in range(1, 5))
PEERS = ["192.0.2.2", "192.0.2.3"]


@slow
@pytest.mark.parametrize("nf", [TUNNEL, LIMITER], ids=lambda nf: nf.name)
def test_it_is_proved_whole(nf):
    found = findings(nf)
    assert {finding["verdict"] for finding in found} == {"proved"}
    assert any(finding["complete"] for finding in found)
    assert not any(finding["unreached"] or finding["assumptions"] for finding in found)


@pytest.mark.parametrize("spec", [TUNNEL / "isolation.py", LIMITER / "no_amplification.py"])
def test_it_is_safe_and_has_its_property(spec):
    found = findings(spec.parent, spec)
    assert {finding["verdict"] for finding in found} == {"proved"}
    assert found[-1]["subject"].endswith(spec.name)


def bug(nf, spec, right, wrong, marks=slow):
    return pytest.param(nf, spec, right, wrong, marks=marks, id=f"{nf.name}: {right}")


BUGS = [
    bug(TUNNEL, "isolation.py", ">> 8 != VNI", ">> 8 < VNI", marks=()),
    bug(TUNNEL, "spec.py", "> MTU", ">= MTU"),
    bug(TUNNEL, "spec.py", "  vig_store16(ip->checksum, 0);\n", ""),
    bug(TUNNEL, "spec.py", "-(int)(pkt->len - at->end)", "0"),
    bug(TUNNEL, "spec.py", "&src, inner->src_mac", "&src, inner->dst_mac"),
    bug(TUNNEL, "spec.py", "<< 16", "<< 15"),
    bug(LIMITER, "no_amplification.py", "!= DNS_PORT", "< DNS_PORT"),
    bug(LIMITER, "spec.py", "balance < 0", "balance <= 0"),
    bug(LIMITER, "spec.py", " | FLAG_TC", ""),
    bug(LIMITER, "spec.py", "TYPE_AND_CLASS = 4", "TYPE_AND_CLASS = 3"),
    bug(LIMITER, "spec.py", "sizeof *dns + question", "sizeof *dns"),
]


def test_every_planted_bug_has_its_place(tmp_path):
    for nf, _, right, wrong in (it.values for it in BUGS):
        assert planted(nf, tmp_path, right, wrong).is_dir()


@pytest.mark.parametrize(("nf", "spec", "right", "wrong"), BUGS)
def test_a_planted_bug_is_refuted(nf, spec, right, wrong, tmp_path):
    assert_refuted(planted(nf, tmp_path, right, wrong), nf / spec)


def inner(src, dst):
    return bytes(Ether(src=src, dst=dst) / IP(src="10.0.0.1", dst="10.0.0.2") / UDP() / b"hello")


def tunnelled(frame, vni=1, flags=0x08, **udp):
    outer = Ether(src=HOP, dst=OWN) / IP(src="192.0.2.3", dst="192.0.2.1")
    return outer / UDP(sport=50000, dport=4789, **udp) / VXLAN(flags=flags, vni=vni) / frame


def test_the_tunnel_floods_learns_and_forgets():
    there, back = inner(NEAR, FAR), inner(FAR, NEAR)
    traffic = [(0, 0, there), (1, 1, tunnelled(back)), (2, 0, there), (12, 0, there)]
    done = replay(TUNNEL, traffic, AGEING="10s", peers=PEERS)
    assert done.sent(0) == [back]
    sent = done.packets(1)
    assert [packet[IP].dst[-1] for packet in sent] == list("23323")
    assert {(packet[VXLAN].vni, bytes(packet[VXLAN].payload)) for packet in sent} == {(1, there)}
    (source_port,) = {packet[UDP].sport for packet in sent}
    assert source_port >= 49152
    assert_checksums(done.sent(1))


def test_the_tunnel_refuses_what_is_not_valid_and_answers_arp():
    back, request = inner(FAR, NEAR), ARP(hwsrc=HOP, psrc="192.0.2.2", pdst="192.0.2.1")
    frames = [
        tunnelled(back, vni=2),
        tunnelled(back, flags=0),
        tunnelled(back, chksum=1),
        tunnelled(back[:13]),
        tunnelled(Ether(src=FAR, dst=NEAR) / Dot1Q()),
        Ether(src=HOP, dst="ff:ff:ff:ff:ff:ff") / request,
        bytes(tunnelled(back, chksum=0)) + b"padding",
    ]
    done = replay(TUNNEL, [(at, 1, frame) for at, frame in enumerate(frames)])
    assert done.sent(0) == [back]
    assert [(reply[ARP].op, reply[ARP].hwsrc) for reply in done.packets(1)] == [(2, OWN)]


@pytest.mark.parametrize("checksums", ["udpcsum", pytest.param("noudpcsum", marks=slow)])
def test_the_tunnel_talks_to_linux(network, checksums):
    station, box, peer = network.host("station"), network.host("box"), network.host("peer")
    network.wire(station, "eth0", box, "inside", mtu=1450)
    network.wire(peer, "eth0", box, "outside")
    peer.address("eth0", "192.0.2.2/24")
    device = f"vx0 up type vxlan id 77 remote 192.0.2.1 dstport 4789 dev eth0 {checksums}"
    if peer.attempt(f"ip link add {device}").status != 0:
        pytest.skip("this kernel has no VXLAN")
    peer.address("vx0", "10.0.0.2/24")
    station.address("eth0", "10.0.0.1/24")
    settings = {"VNI": 77, "NEXT_HOP_MAC": peer.mac(), "MTU": 1500, "peers": PEERS[:1]}
    box.start_nf(TUNNEL, "inside", "outside", **settings)
    assert station.ping("10.0.0.2")
    assert peer.ping("10.0.0.1", "-M do -s 1422")  # it fills the outer MTU


def response(client, link=None, port=53, **fields):
    ip = IPv6(src="2001:db8::53") if ":" in client else IP(src="192.0.2.53", options=IPOption_NOP())
    ip.dst = client
    records = {"qd": DNSQR(qname="example.com"), "an": DNSRR(rrname="example.com", rdata="1.2.3.4")}
    dns = DNS(**{"id": 7, "qr": 1, "aa": 1} | records | fields)
    return bytes((link or Ether(src=NEAR, dst=FAR)) / ip / UDP(sport=port, dport=4000) / dns)


def fates(traffic, **settings):
    """For each response: s if it is sent as it is, t if it is truncated, and - if it is dropped."""
    steps = [(seconds + at / 1000, 0, frame) for at, (seconds, frame) in enumerate(traffic)]
    done = replay(LIMITER, steps, **settings)
    letters = ({(): "-", ((1, f),): "s"}.get(tuple(done.at(when)), "t") for when, _, f in steps)
    return done, "".join(letters)


@pytest.mark.parametrize("client", ["198.51.100.7", "2001:db8:1::7"])
def test_the_limiter_drops_and_slips(client):
    frame = response(client, Ether(src=NEAR, dst=FAR) / Dot1Q(vlan=5))
    done, told = fates([(0, frame)] * 6, RATE=2)
    assert told == "ss-t-t"
    slip = done.packets(1)[-1]
    assert bytes(slip[UDP].payload) == bytes(
        DNS(id=7, qr=1, aa=1, tc=1, qd=DNSQR(qname="example.com"))
    )
    assert_checksums(done.sent(1))


@pytest.mark.parametrize(("last", "fate"), [(61, "t"), (62, "-")])
def test_the_limiter_slips_names_of_up_to_255_bytes(last, fate):
    question = DNSQR(qname=".".join(["a" * 63] * 3 + ["b" * last]))
    done, told = fates([(0, response("198.51.100.7", qd=question))] * 2, RATE=1, SLIP=1)
    assert told == "s" + fate
    assert done.packets(1)[-1][DNS].qd[0].qname.startswith(b"a" * 63)


def test_the_limiter_keeps_prefixes_and_kinds_apart():
    others = [
        response("198.51.101.7"),
        response("198.51.100.7", rcode=3),
        response("198.51.100.7", rcode=2),
        response("198.51.100.7", an=[]),
        response("198.51.100.7", an=[], aa=0, ns=DNSRR(type="NS", rdata="ns.example.com")),
        response("198.51.100.7", qr=0),
        response("198.51.100.7", port=54),
        bytes(Ether(src=NEAR, dst=FAR) / IP(src="192.0.2.53", dst="198.51.100.7") / TCP(sport=53)),
    ]
    frames = [response("198.51.100.7"), response("198.51.100.200"), *others]
    assert fates([(0, frame) for frame in frames], RATE=1, SLIP=0)[1] == "s-" + "s" * len(others)


def test_a_debt_lasts_no_longer_than_the_window():
    frame = response("198.51.100.7")
    for seconds, fate in ((3, "-"), (4, "s")):
        traffic = [(0, frame)] * 20 + [(seconds, frame)]
        assert fates(traffic, RATE=1, WINDOW=3, SLIP=0)[1][-1] == fate
