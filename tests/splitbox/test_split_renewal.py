"""Blinds and rules change under traffic, with the real nodes and links that lag."""

from collections import Counter, defaultdict, deque
from random import Random

from nf_kit import SECOND, START, read_pcap, write_pcap
from split_kit import any_frames, box_of, rule_file, running, splitbox
from vigil.control.splitbox.dealer import Dealer
from vigil.control.splitbox.dealing import deal
from vigil.control.steps import Message

SETTINGS = "processors 3", "blinds 5", "renew every 1s"
TENTH = SECOND // 10


class Controlled:
    """Each link delivers a few messages at each turn, and datagrams take half a second."""

    def __init__(self, box, first):
        self.box, self.kept, self.dice, self.now = box, first, Random(1), 0
        self.frames, self.disk_is_full = any_frames(self.dice, 10), False
        self.flying, self.merged, self.sent = deque([[]] * 5), [], []
        self.begin()

    def begin(self):
        self.queues = defaultdict(deque)
        self.dealer = Dealer(self.kept, lambda to, it: self.queues[to].append(it), self.keep)
        for party in self.kept.box.parties:
            self.dealer.connected(party)

    def keep(self, it):
        if self.disk_is_full:
            raise OSError(28, "No space left on device")
        self.kept = it

    def turn(self, traffic=True):
        for party, queue in self.queues.items():
            some = [queue.popleft() for _ in range(min(len(queue), self.dice.randrange(8)))]
            self.box.nodes.steps[party].run(Message(0, 0, it) for it in some)
            for _ in some:
                self.dealer.applied(party)
        self.now += TENTH
        self.dealer.turn(self.now)
        self.sent += (frames := self.dice.sample(self.frames, 2 * traffic))
        self.flying.append(self.box.split(frames))
        self.merged += self.box.merge(self.box.answer(self.flying.popleft()))

    def until(self, done, traffic=True):
        for _ in range(500):
            self.turn(traffic)
            if done(self.dealer.status()):
                return
        raise AssertionError(self.dealer.status())

    def drain(self):
        for _ in range(5):
            self.turn(traffic=False)


def test_no_packet_is_lost_to_a_renewal_a_full_disk_or_a_new_controller(tmp_path):
    with running(first := box_of(tmp_path, *SETTINGS, "accept"), loaded=False) as box:
        it = Controlled(box, deal(first, 65534))  # whose numbers soon come round
        it.until(lambda status: status["ready"], traffic=False)
        it.until(lambda status: status["generation"] == 65538)
        it.disk_is_full = True
        it.until(lambda status: "No space" in status["disk_error"])
        it.disk_is_full = False
        it.begin()  # the entry uses a generation that was never stored
        it.until(lambda status: status["renewing"])
        it.turn()
        it.begin()  # some nodes have a part of one
        it.until(lambda status: status["generation"] == 65541)
        it.drain()
        assert it.merged == it.sent and len(it.sent) > 200
        assert box.counts("client") == {}


def test_each_packet_gets_the_old_rules_or_the_new_and_old_blinds_are_forgotten(tmp_path):
    old, new = (box_of(tmp_path, *SETTINGS, f"rewrite -> to 10.9.9.{n} and accept") for n in (1, 2))
    with running(old, loaded=False) as box:
        it = Controlled(box, deal(old))
        it.frames = [frame for frame in it.frames if frame[12:14] == b"\x08\0"]
        it.until(lambda status: status["ready"], traffic=False)
        stale, awaited = box.split(it.frames), it.dealer.renew(new)
        it.until(lambda status: status["generation"] == awaited + 1)
        it.drain()
        ends = [frame[33] for frame in it.merged]
        assert ends == sorted(ends) and len(ends) == len(it.sent) and set(ends) == {1, 2}
        assert box.answer(stale) == [part for part in stale if part[43] == 1]


def test_a_replay_renews_by_the_captures_time(tmp_path):
    frames = [(START + 3 * TENTH * at, it) for at, it in enumerate(any_frames(Random(2), 12))]
    rules, out = rule_file(tmp_path, *SETTINGS, "accept"), tmp_path / "out"
    capture = write_pcap(tmp_path / "in.pcap", frames)
    said = splitbox("replay", rules, "--in", capture, "--out", out, "--fabric", "--unproved")
    assert "12 frames came in, and 12 were forwarded\nrenewals of the blinds: 2" in said
    assert read_pcap(out / "inside.pcap") == frames
    generations = Counter(data[47] for _, data in read_pcap(out / "entry.pcap"))
    assert generations == {0: 16, 1: 16, 2: 16}


def test_a_replay_of_many_frames_loses_none(tmp_path):
    frames = any_frames(Random(3), 10) * 500
    rules, out = rule_file(tmp_path, "dummies 100%", "blinds 5", "accept"), tmp_path / "out"
    capture = write_pcap(tmp_path / "in.pcap", frames)
    splitbox("replay", rules, "--in", f"outside={capture}", "--out", out, "--unproved")
    assert [data for _, data in read_pcap(out / "inside.pcap")] == frames
    said = splitbox("replay", rules, "--in", out / "inside.pcap", "--out", out, status=2)
    assert "would overwrite" in said
