"""The compiler and the real nodes, against a plain evaluation and against nftables."""

from collections import Counter
from dataclasses import replace
from ipaddress import IPv4Network
from random import Random

import pytest
from kit import CAPTURES
from marks import needs_captures
from nf_kit import assert_checksums, wait_until
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import ARP, Ether
from split_kit import (
    ETHER,
    Rule,
    any_firewall,
    any_frames,
    any_rewriter,
    box_of,
    for_nftables,
    lines_of,
    plainly,
    running,
)
from vigil.control.splitbox.dealing import Deal, deal
from vigil.control.splitbox.model import LEAF, Node
from vigil.control.steps import Frame
from vigil.toolchain import pcap

FEW = "blinds 7"


@pytest.mark.parametrize(("processors", "dummies"), [(2, 0), (3, 40), (8, 100)])
def test_the_output_is_the_plain_one_in_whatever_order_the_parts_come(
    tmp_path, processors, dummies
):
    dice, seen = Random(processors), Counter()
    first = FEW, f"processors {processors}", f"dummies {dummies}%"
    with running(box_of(tmp_path, *first, "drop")) as box:
        for turn in range(1, 9):
            rules, frames = (any_rewriter, any_firewall)[turn % 2](dice), any_frames(dice, 50)
            box.load(box_of(tmp_path, *first, *lines_of(rules)), turn)
            wanted = plainly(rules, frames)
            assert box.through(frames) == wanted, lines_of(rules)
            parts = box.answer(sent := box.split(frames))
            parts += dice.sample(parts, 30)
            dice.shuffle(parts)
            assert Counter(box.merge(parts)) == Counter(wanted)
            seen.update(dropped=50 - len(wanted), changed=len(set(wanted) - set(frames)))
        assert 50 < seen["dropped"] < 350 and seen["changed"] > 40
        assert assert_checksums(sent)["ip"] >= len(sent)
        made = box.counts("entry").get("dummies", 0)
        assert made == box.counts("client").get("dummies", 0)
        assert made == pytest.approx(8 * dummies, abs=90 * (0 < dummies < 100))  # 6 deviations


def test_a_firewall_forwards_just_what_nftables_does(tmp_path, network):
    near, middle, far = map(network.host, ("near", "middle", "far"))
    network.wire(near, "eth0", middle, "port0")
    network.wire(far, "eth0", middle, "port1")
    middle.bridge("port0", "port1")
    sender, dice, forwarded = near.capture(), Random(7), 0
    last = bytes(Ether(src=ETHER.src, dst=ETHER.dst, type=0x88B6) / bytes(46))
    with running(box_of(tmp_path, FEW, "drop")) as box:
        for turn in range(1, 9):
            rules, frames = any_firewall(dice, 6), any_frames(dice, 80, tags=False)
            script = for_nftables(rules).replace(
                "policy drop;", "policy drop; ether type 0x88b6 accept"
            )
            (tmp_path / "rules.nft").write_text(f"flush ruleset\n{script}")
            middle.run(f"nft -f {tmp_path / 'rules.nft'}")
            receiver = far.capture()
            for frame in (*frames, last):
                sender.send(frame)
            wait_until(lambda tap=receiver: last in tap.frames())
            theirs = [it for it in receiver.frames() if it in frames]
            box.load(box_of(tmp_path, FEW, *lines_of(rules)), turn)
            assert Counter(box.through(frames)) == Counter(theirs), script
            forwarded += len(theirs)
    assert 100 < forwarded < 540


@needs_captures
def test_public_captures_come_out_as_they_plainly_should(tmp_path):
    paths = [path for path in sorted(CAPTURES.glob("*.pcap*")) if "cooked" not in path.name]
    frames = [data for path in paths for _, data, whole in pcap.read(path) if whole]
    # Offloads leave wrong checksums in captures, which stay wrong, where Scapy would mend them.
    mended = plainly(
        [Rule("rewrite", {}, {"src": [IPv4Network("0.0.0.0/0")]}), Rule("accept")], frames
    )
    low, nowhere = [IPv4Network("0.0.0.0/1")], [IPv4Network("100.64.0.0/10")]
    firewall = [
        Rule("accept", {"kind": "arp"}),
        Rule("drop", {"kind": "icmp", "type": 0}),
        Rule("if", {"dport": [(1, 1023)]}, {}, [Rule("drop", {"flags": {"syn": True}})]),
        Rule("drop", {"src": low, "sport": [(50, 60)]}),
        Rule("drop", {"kind": "ipv6"}),
        Rule("accept"),
    ]
    rewriter = [
        Rule("drop", {"fragment": True}),
        Rule("rewrite", {"sport": [(1, 1023)]}, {"src": nowhere, "sport": [4444]}),
        Rule("rewrite", {}, {"dst": nowhere}),
        Rule("accept"),
    ]
    with running(box_of(tmp_path, FEW, *lines_of(firewall))) as box:
        wanted = plainly(firewall, frames)
        assert box.through(frames) == wanted and 20 < len(wanted) < len(frames) - 10
        box.load(box_of(tmp_path, FEW, *lines_of(rewriter)), 1)
        wanted = plainly(rewriter, mended)
        assert box.through(mended) == wanted and len(set(wanted) - set(mended)) > 40


def test_a_wrong_checksum_stays_wrong_and_an_absent_one_absent(tmp_path):
    ip = ETHER / IP(src="192.0.2.1", dst="192.0.2.2")
    with running(box_of(tmp_path, FEW, "rewrite -> to 10.0.0.1 port 9 and accept")) as box:
        right, wrong, absent = box.through([ip / TCP(), ip / TCP(chksum=1), ip / UDP(chksum=0)])
    sums = [Ether(it)[TCP].chksum for it in (right, wrong, bytes(ip / TCP()))]
    assert assert_checksums([right])["tcp"] == 1 and (sums[0] - sums[1]) % 0xFFFF == sums[2] - 1
    assert (Ether(absent)[UDP].dport, Ether(absent)[UDP].chksum) == (9, 0)


def test_no_frame_leaves_with_a_part_missing_and_the_rest_are_not_held_up(tmp_path):
    frames = any_frames(Random(1), 40)
    with running(box_of(tmp_path, FEW, "processors 3", "accept"), BUFFER_BITS=2) as box:
        for at, frame in enumerate(frames):
            parts = box.answer(box.split([frame]))
            lost = parts.pop(at % 5) if at % 5 < 4 else None
            assert box.merge(parts + parts) == ([] if lost else [frame])
        old = box.answer(box.split(frames[:1]))
        assert box.merge(old[1:] + box.answer(box.split(frames[1:5])) + old) == frames[1:5]
        assert box.counts("client")["incomplete"] == 33


def test_shares_of_different_deals_forward_nothing(tmp_path):
    it = box_of(tmp_path, FEW, "accept")
    one, other, frames = deal(it), deal(it), any_frames(Random(2), 20)
    with running(it, loaded=False) as box:
        stray = replace(one.bundles[1], nodes=other.bundles[1].nodes)
        box.nodes.load(Deal((one.bundles[0], stray, *one.bundles[2:])), 0)
        assert box.through(frames) == [] and box.counts("client") == {"mismatched": 20}


def test_a_path_of_128_matches_is_followed_and_a_longer_one_drops(tmp_path):
    it, frames = box_of(tmp_path, FEW, "accept"), any_frames(Random(3), 1)
    with running(it) as box:
        for length, wanted in ((128, frames), (129, [])):
            misses = (Node(0xFF00, 0x100, 0, 0, LEAF, at + 1) for at in range(length - 1))
            box.load(replace(it, tree=(*misses, *it.tree)), length)
            assert box.through(frames) == wanted


def test_the_longest_frame_passes_and_a_longer_one_is_counted(tmp_path):
    frames = [bytes(ETHER).ljust(length, b"x") for length in (14, 9158, 9159)]
    with running(box_of(tmp_path, FEW, "accept")) as box:
        assert box.through(frames) == frames[:2] and box.counts("entry") == {"too_long": 1}


def test_each_node_answers_arp_for_its_own_address(tmp_path):
    with running(box_of(tmp_path, FEW, "accept")) as box:
        for party, port, own in (("entry", 0, 100), ("processor-2", 0, 2), ("client", 1, 200)):
            asks = (
                ETHER / ARP(hwsrc=ETHER.src, psrc="198.18.0.9", pdst=f"198.18.0.{it}")
                for it in (own, 77)
            )
            (reply,) = box.nodes.steps[party].run(Frame(0, port, bytes(it)) for it in asks)
            assert Ether(reply.data)[ARP].hwsrc == f"02:53:42:00:00:{own:02x}"
