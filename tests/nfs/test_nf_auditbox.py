"""The compiled gateway and shim, under sanitizers, against the format with OpenSSL's GMAC."""

import random
import struct
from contextlib import ExitStack

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from nf_kit import SECOND, START, build_nf, setting_options
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from vigil.control.steps import Frame, Logged, Message, Sent, Steps, Tick

KEY = bytes(range(16))
PLAIN = bytes(Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02") / IP() / UDP() / bytes(30))
RECEIVED, SENT, TOO_SHORT, UNKNOWN_EPOCH, BAD_TAG, MISROUTED, NO_LINK, LATE, GAP, NO_ROOM = range(
    1, 11
)


def sealed(plain, counter, seq=None, flow=7, packet=99, src=1, dst=2, epoch=1, log_bit=0):
    stamp = counter.to_bytes(6)
    covered = plain + packet.to_bytes(6) + struct.pack(">HHH", src, dst, epoch) + stamp
    covered += b"" if seq is None else struct.pack(">II", flow, seq)
    iv = struct.pack(">HHH", src, epoch, 0) + stamp
    return covered + AESGCM(KEY).encrypt(iv, b"", covered + bytes([log_bit]))


class Node:
    """Number 2, between 1 and 3."""

    def __init__(self, steps):
        self.steps, self.now = steps, START

    def tell(self, *messages):
        self.steps.run(Message(self.now, 0, message) for message in messages)

    def use(self, epoch):
        self.tell(b"\1" + epoch.to_bytes(2) + KEY, b"\2" + epoch.to_bytes(2))

    def give(self, port, frame):
        """The frames that it sends, and the kinds of event that it logs."""
        done = self.steps.run([Frame(self.now, port, frame)])
        records = [item.data for item in done if isinstance(item, Logged)]
        sent = [item.data for item in done if isinstance(item, Sent)]
        assert all(logged == (sent[0] if port else frame) for logged in records[1::2])
        return sent, [event[0] for event in records[::2]]

    def send(self, frame=PLAIN):
        return self.give(1, frame)[0][0]


@pytest.fixture(scope="module")
def programs():
    return {name: build_nf(f"auditbox/{name}", sanitize=True) for name in ("shim", "gateway")}


@pytest.fixture
def start(programs, tmp_path):
    with ExitStack() as running:

        def node(name="shim", **settings):
            given = {"ID": 2, "links": ["1 1"], "hops": ["1 0 3"], **settings}
            options = setting_options(given, tmp_path)
            it = Node(running.enter_context(Steps(programs[name], options, START, seed=1)))
            it.use(1)
            return it

        yield node


def flow_fields(frame):
    """The counter, the flowID and the seqNum."""
    return int.from_bytes(frame[-30:-24]), *struct.unpack(">II", frame[-24:-16])


def test_frames_of_any_length_keep_their_identity_and_are_never_cut(start):
    shim, rng = start(), random.Random(1)
    lengths = [*range(14, 80), 1514, 9181, 9182, *rng.sample(range(80, 9000), 40)]
    for count, length in enumerate(lengths, 1):
        came, leaves, bit = rng.randbytes(rng.choice(lengths)), rng.randbytes(length), count % 2
        assert shim.give(0, sealed(came, 5, packet=count, log_bit=bit)) == (
            [came],
            [RECEIVED] * bit,
        )
        wanted = sealed(leaves.ljust(26, b"\0"), 2 * count, packet=count, src=2, dst=3, log_bit=bit)
        assert shim.give(1, leaves) == ([wanted], [SENT] * bit)
    assert shim.give(1, bytes(9183)) == ([], [])
    assert shim.steps.finish()["counter too_long"] == 1


def test_what_the_nf_sends_unprompted_gets_an_identity_of_its_own(start):
    shim = start()
    shim.tell(b"\4" + (500).to_bytes(6))
    shim.give(0, sealed(PLAIN, 5, log_bit=1))
    shim.steps.run([Tick(START)])
    assert shim.send() == sealed(PLAIN, 2, packet=500, src=2, dst=3)


def test_each_violation_is_named_and_a_changed_bit_is_one(start):
    shim, good = start(), sealed(PLAIN, 5)
    assert shim.give(0, good[:47]) == ([], [TOO_SHORT])
    assert shim.give(0, sealed(PLAIN, 5, epoch=2)) == ([], [UNKNOWN_EPOCH])
    assert shim.give(0, sealed(PLAIN, 5, dst=3)) == ([], [MISROUTED])
    assert shim.give(0, sealed(PLAIN, 5, src=3)) == ([], [NO_LINK])
    for at in range(len(good)):
        changed = good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1 :]
        why = UNKNOWN_EPOCH if at - len(good) in (-24, -23) else BAD_TAG
        assert shim.give(0, changed) == ([], [why])


def test_a_flow_goes_on_after_a_gap_and_round_the_last_number(start):
    shim, last = start(FLOW_MODE=True), 2**32 - 1
    arrivals = [(2, 0, []), (6, 2, [GAP]), (4, 1, [LATE]), (8, 3, []), (8, 3, [LATE])]
    for counter, seq, events in [*arrivals, (10, last, [GAP]), (12, 1, [])]:
        handed = [] if events == [LATE] else [PLAIN]
        assert shim.give(0, sealed(PLAIN, counter, seq)) == (handed, events)


@pytest.mark.parametrize("seconds", [60, 140, 210, 10**6])
def test_a_forgotten_flow_lets_no_replay_in(start, seconds):
    shim, first = start(FLOW_MODE=True, FLOWS=1), sealed(PLAIN, 2, 0)
    assert shim.give(0, first) == ([PLAIN], [])
    assert shim.give(0, sealed(PLAIN, 4, 0, flow=8)) == ([], [NO_ROOM])
    shim.now += seconds * SECOND
    assert shim.give(0, first) == ([], [LATE])


def test_an_honest_pair_agrees_through_pauses_rotations_and_colours(start):
    gateway = start("gateway", FLOW_MODE=True, ID=1, hops=["1 0 2"])
    shim, rng, epoch, seen = start(FLOW_MODE=True), random.Random(2), 1, []
    for _ in range(600):
        gateway.now += rng.choice((0, 0, 0, 1, 9, 17, 18, 35, 70, 140)) * SECOND
        shim.now = gateway.now + 12345 * SECOND
        if rng.random() < 0.05:
            old, epoch = epoch, epoch + rng.choice((1, 1, 2))
            for node in (shim, gateway):
                node.use(epoch)
                node.tell(b"\3" + old.to_bytes(2), b"\5" + rng.randbytes(1))
        plain = PLAIN[:34] + bytes([rng.randrange(2)]) + PLAIN[35:]
        frame = gateway.send(plain)
        assert shim.give(0, frame) == ([plain], [])
        seen.append((epoch, *flow_fields(frame)))
    assert seen == sorted(seen) and len({each[:2] for each in seen}) == len(seen)
    assert {0, 1, 2} <= {seq for *_, seq in seen}


def test_no_message_takes_a_node_back_to_an_old_epoch(start):
    shim = start()
    shim.use(3)
    shim.use(1)
    shim.use(2)
    assert shim.send() == sealed(PLAIN, 2, packet=0, src=2, dst=3, epoch=3)


def test_sampling_follows_the_rate_and_the_filter(start):
    only_ipv4 = ["40 0 0 12", "21 0 1 2048", "6 0 0 1", "6 0 0 0"]
    gateway = start("gateway", SAMPLE_RATE=2**30, filter=only_ipv4)
    assert 200 < sum(gateway.give(1, PLAIN)[1] == [SENT] for _ in range(1000)) < 300
    assert not any(gateway.give(1, bytes(60))[1] for _ in range(100))
