"""What each party's bundle and traffic hold, and what they do not."""

import json
from ipaddress import IPv4Address
from random import Random

import pytest
from nf_kit import read_pcap, write_pcap
from scapy.layers.inet import ICMP, IP, TCP
from scapy.layers.l2 import ARP
from split_kit import ETHER, box_of, rule_file, running, splitbox
from vigil.control.splitbox import dealing, messages

BANNED, PUBLIC, HIDDEN, VISITOR = "198.51.100.77", "203.0.113.59", "10.77.91.13", "192.0.2.141"
RULES = (
    f"drop from {BANNED}",
    f"rewrite tcp from port 40001 to {PUBLIC} port 4433 -> to {HIDDEN} port 8443 and accept",
)
PAYLOAD = b"nobody's business"
PORT_PAIR = (40001).to_bytes(2) + (4433).to_bytes(2)


def packed(*addresses):
    return [IPv4Address(it).packed for it in addresses]


def all_in(path):
    """A bundle's text, and the bytes of each value in it, whether that is hex or a number."""

    def parts(value):
        if isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                yield from parts(each)
        elif isinstance(value, int):
            yield value.to_bytes(16)
        elif value and set(value) <= set("0123456789abcdef"):
            yield bytes.fromhex(value)

    return b"".join([path.read_bytes(), *parts(json.loads(path.read_text()))])


def test_only_the_client_holds_a_rule_value_and_no_processor_a_header(tmp_path):
    made, out = tmp_path / "bundles", tmp_path / "out"
    rules = rule_file(tmp_path, "processors 3", "blinds 8", "dummies 25%", *RULES)
    frames = [
        bytes(ETHER / IP(src=source, dst=PUBLIC) / TCP(sport=40001, dport=4433) / PAYLOAD)
        for source in (VISITOR, BANNED) * 10
    ]
    splitbox("compile", rules, "--out", made)
    capture = write_pcap(tmp_path / "in.pcap", frames)
    splitbox("replay", made, "--in", capture, "--out", out, "--fabric", "--unproved")

    def traffic(party):
        return b"".join(data for _, data in read_pcap(out / f"{party}.pcap"))

    values = [*packed(BANNED, PUBLIC, HIDDEN), PORT_PAIR]
    header = [*packed(VISITOR), frames[0][:6], PAYLOAD]
    assert all(it in all_in(made / "client.json") for it in values)  # so the search can find them
    assert all(it in traffic("inside") for it in (*header, *packed(HIDDEN)))
    texts = [it.encode() for it in (BANNED, PUBLIC, HIDDEN)]
    for party in ("processor-1", "processor-2", "processor-3"):
        seen = all_in(made / f"{party}.json") + traffic(party)
        assert len(traffic(party)) >= 20 * (74 + 90)
        assert not [it for it in (*values, *header, *texts) if it in seen]
    assert not [
        it for it in (*values, *texts) if it in all_in(made / "entry.json") + traffic("entry")
    ]


@pytest.fixture
def same_dice(monkeypatch):
    """Deals a box, with the same random numbers each time."""

    def deal(box):
        dice = Random(1)
        monkeypatch.setattr(dealing.secrets, "token_bytes", dice.randbytes)
        monkeypatch.setattr(dealing.secrets, "randbits", dice.getrandbits)
        return dealing.deal(box).bundles

    return deal


def test_the_entrys_bundle_and_messages_do_not_depend_on_the_rules(tmp_path, same_dice):
    one, other = (same_dice(box_of(tmp_path, "blinds 8", *it))[0] for it in (RULES, ["accept"]))
    assert one == other and len(list(messages.loading(one))) == 16


def test_shares_short_of_all_do_not_depend_on_the_actions(tmp_path, same_dice):
    others = f"accept from {BANNED}", "drop" + RULES[1].removeprefix("rewrite").partition("->")[0]
    one, other = (
        same_dice(box_of(tmp_path, "processors 3", "blinds 8", *it))
        for it in (RULES, [*others, "accept"])
    )
    assert (
        one[1:3] == other[1:3] and one[3].rows == other[3].rows and one[3].nodes != other[3].nodes
    )


def test_a_match_whose_value_is_plain_tests_no_bit_of_an_address_or_port(tmp_path):
    """Or a processor would have those bits of each blind, from its bundle alone."""
    tree = box_of(tmp_path, "accept arp", "drop ipv6", "drop fragment", "accept tcp").tree
    assert len(tree) == 5 and not any(node.mask >> 32 for node in tree)


def probes(box, frames):
    return [int.from_bytes(it[58:]) for it in box.split(frames) if it[43:45] == b"\2\1"]


def test_a_field_that_a_frame_lacks_shows_nothing_of_the_blind(tmp_path):
    arp = ETHER / ARP(hwsrc=ETHER.src, psrc=VISITOR, pdst=PUBLIC)
    ping = ETHER / IP(src=VISITOR, dst=PUBLIC) / ICMP()
    with running(box_of(tmp_path, "blinds 1", "accept")) as box:
        for frame, lacking in ((arp, 2**112 - 1 << 16), (ping, 2**32 - 1 << 32)):
            first, *rest = probes(box, [frame] * 50)
            varying = 0
            for probe in rest:
                varying |= probe ^ first
            assert varying == lacking


def test_two_packets_under_one_blind_show_how_they_differ_as_the_docs_say(tmp_path):
    frames = [ETHER / IP(src=f"10.0.0.{n}", dst=PUBLIC) / TCP() for n in (1, 2, 7)]
    with running(box_of(tmp_path, "blinds 2", "accept")) as box:
        first, second, third = probes(box, frames)
    assert first ^ third == (1 ^ 7) << 96 and (first ^ second).bit_count() > 24
