"""The controller against model nodes, which follow docs/auditbox/format.md and check their orders.

Messages, records and frames are all delayed, and anything may restart.
"""

import errno
import json
import os
import random
import struct
from collections import Counter, deque
from dataclasses import replace

import pytest
from chain_kit import logged, missing
from marks import no_fsync
from vigil.control import files, keys
from vigil.control.auditbox import chain as stored
from vigil.control.auditbox import events, ledger
from vigil.control.auditbox.chain import DAY, SECOND, Chain, Edge, Node
from vigil.control.auditbox.controller import Controller, open_logs
from vigil.control.auditbox.ledger import BLOCK
from vigil.control.auditbox.state import begin_run
from vigil.control.logs import Entry
from vigil.validator.errors import InputError

STEP = SECOND // 10
CHAIN = Chain(
    "model",
    "flow",
    (Node("a", 1), Node("b", 2, "nop", 2), Node("c", 3)),
    (Edge("p", "a", 0, "b", 0), Edge("p", "b", 1, "c", 0)),
    probe=SECOND,
)
pytestmark = no_fsync


class Model:
    def __init__(self, world, node):
        self.id, self.boot = node.id, os.urandom(16)
        self.least = max(world.keys) + 2 if world.keys else 1
        self.keys, self.newest, self.epoch, self.colour, self.count = {}, 0, 0, 0, 0
        self.next_packet, self.sent, self.accepted = None, Counter(), Counter()
        self.inbox, self.records, self.told = deque(), [], 0
        self.connected = self.cut_off = self.log_full = False

    def obey(self, message):
        kind, number = message[0], int.from_bytes(message[1:3])
        if kind == 1 and number > self.newest:
            assert len(self.keys) < 4
            self.keys[number], self.newest = message[3:], number
        elif kind == 2 and number > self.epoch:
            assert number in self.keys and self.next_packet is not None
            self.count *= number == self.epoch + 1
            self.epoch = number
        elif kind == 3:
            self.keys.pop(number, None)
        elif kind == 4:
            self.next_packet = int.from_bytes(message[1:])
        elif kind == 5:
            self.colour = message[1]
        elif kind == 6 and not self.log_full:
            which = number, message[3]
            fields = *which, self.sent[which], self.accepted[which], self.epoch, self.newest
            wide = self.count.to_bytes(6) + (self.next_packet or 0).to_bytes(6)
            self.records.append(struct.pack(">BHBQQHH", 17, *fields) + wide)


class World:
    def __init__(self, state, chain=CHAIN, seed=0):
        self.state, self.chain, self.random = state, chain, random.Random(seed)
        self.now, self.keys, self.blocks = 1_700_000_000 * SECOND, {}, set()
        self.flying, self.delay, self.to_drop = deque(), 3 * STEP, 0
        self.delivered = self.refused = 0
        self.logs, self.traffic = None, True
        state.mkdir(exist_ok=True)
        self.up()

    def kill_controller(self):
        if self.logs:
            self.logs._lock.close()  # as the kernel would, with nothing written
            self.logs = None

    def up(self):
        self.kill_controller()
        begin_run(self.state, self.chain, "live")
        self.nodes = {node.name: Model(self, node) for node in self.chain.nodes}
        self.resume()

    def resume(self):
        self.kill_controller()
        self.logs, saved = open_logs(self.state, self.chain), ledger.load(self.state, "live")
        self.controller = Controller(self.state, self.chain, saved, self.logs, self.send, self.now)
        for name, node in self.nodes.items():
            boot, count = self.logs.position(name) or (None, 0)
            node.connected, node.told = False, count if boot == node.boot else 0

    def restart(self, name):
        self.nodes[name] = Model(self, self.chain.node(name))

    def send(self, name, message):
        """The rules hold when a message leaves, since the controller may die just after."""
        node, number = self.nodes[name], int.from_bytes(message[1:3])
        if message[0] in (1, 2, 4):
            durable = json.loads((self.state / ledger.FILE).read_text())
        if message[0] == 1:
            key = message[3:]
            assert number <= durable["newest"]
            assert key == keys.load(keys.epoch_path(self.state, number), 16)
            assert self.keys.setdefault(number, key) == key
            assert list(self.keys.values()).count(key) == 1
            assert number >= node.least or not node.connected
        elif message[0] == 2:
            assert number <= durable["sending"]
        elif message[0] == 4:
            block = int.from_bytes(message[1:]) // BLOCK
            assert block < durable["blocks"] and block not in self.blocks
            self.blocks.add(block)
        if node.connected:
            node.inbox.append(message)

    def _link(self, name, node):
        if not node.connected:
            node.connected = True
            node.inbox.clear()
            self.controller.connected(name, node.boot)
        for _ in range(self.random.randint(0, len(node.inbox))):
            node.obey(node.inbox.popleft())
            self.controller.applied(name)
        for number in range(node.told, self.random.randint(node.told, len(node.records))):
            self.controller.record(
                name, Entry(node.boot, number, 0, self.now, node.records[number])
            )
            node.told += 1

    def _fabric(self):
        for edge in self.chain.edges if self.traffic else ():
            source, target = self.nodes[edge.source], self.chain.node(edge.target)
            if source.epoch in source.keys:
                source.sent[target.id, source.colour] += 1
                if self.to_drop and edge.source == "a":
                    self.to_drop -= 1
                else:
                    self.flying.append(
                        (self.now, source.id, target.name, source.epoch, source.colour)
                    )
        while self.flying and self.flying[0][0] + self.delay <= self.now:
            _, source, name, epoch, colour = self.flying.popleft()
            held = epoch in self.nodes[name].keys
            self.nodes[name].accepted[source, colour] += held
            self.delivered, self.refused = self.delivered + held, self.refused + (not held)

    def run(self, seconds):
        for _ in range(round(seconds * SECOND / STEP)):
            self.now += STEP
            self._fabric()
            heard = [name for name, node in self.nodes.items() if not node.cut_off]
            for name in heard:
                if self.random.random() < 0.8:
                    self._link(name, self.nodes[name])
            self.controller.tick(self.now, STEP, [n for n in heard if self.nodes[n].connected])
        return self

    def said(self, kind=events.Event):
        self.controller.sync()
        return logged(self.state, kind)

    def missing(self):
        self.controller.sync()
        return missing(self.state)

    def assert_on(self, epoch):
        assert {(node.epoch, *node.keys) for node in self.nodes.values()} == {(epoch, epoch)}


@pytest.fixture
def world(tmp_path):
    return World(tmp_path / "state").run(3)


@pytest.mark.parametrize("seed", range(12))
def test_no_mishap_gives_a_restarted_node_an_old_epoch(tmp_path, monkeypatch, seed):
    it, dice = World(tmp_path / "state", seed=seed), random.Random(seed)
    real_replace = files.replace

    def die_at_a_write():
        """Just before it, or just after."""

        def fatal(path, data):
            if dice.random() < 0.5:
                real_replace(path, data)
            if dice.random() < 0.5:
                raise SystemExit
            real_replace(path, data)

        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(files, "replace", fatal)
            it.restart(dice.choice("abc"))
            it.run(2)
            raise SystemExit
        it.resume()

    mishaps = [
        *(lambda: it.restart(dice.choice("abc")),) * 3,
        *(lambda: it.controller.keying.rotate(),) * 2,
        lambda: setattr(it.nodes[dice.choice("abc")], "connected", False),
        lambda: setattr(it.nodes[dice.choice("abc")], "cut_off", dice.random() < 0.5),
        *(it.resume, it.up, die_at_a_write),
    ]
    for _ in range(25):
        dice.choice(mishaps)()
        it.run(dice.choice([0, 0.1, 0.3, 1, 2, 2, 11]))
    for node in it.nodes.values():
        node.cut_off = False
    it.run(20).assert_on(max(it.keys))
    assert len(it.keys) > 2


@pytest.mark.parametrize("seed", range(3))
def test_rotations_and_new_controllers_lose_no_frame_and_raise_nothing(tmp_path, seed):
    it = World(tmp_path / "state", replace(CHAIN, rotation=10 * SECOND), seed)
    it.delay = 2 * SECOND
    for _ in range(20):
        it.run(it.random.uniform(0, 6))
        it.random.choice([it.resume, it.controller.keying.rotate, it.controller.keying.rotate])()
    assert it.refused == 0 and it.delivered > 500
    assert list(it.keys) == list(range(1, len(it.keys) + 1)) and len(it.keys) > 6
    assert {type(event) for event in it.said()} == {events.KeyRotated}


def test_a_restart_moves_the_chain_by_two_and_is_reported_once(world):
    world.assert_on(1)
    world.restart("b")
    world.run(10).assert_on(3)
    world.up()
    world.run(3).assert_on(5)
    assert world.said(events.NodeRestarted) == [events.NodeRestarted("b")]
    assert world.nodes["a"].next_packet % BLOCK == 1


def test_a_silent_node_holds_up_a_rotation_but_not_another_nodes_restart(world):
    world.nodes["a"].cut_off = True
    world.controller.keying.rotate()
    world.run(30)
    assert world.refused == 0 and world.nodes["b"].epoch == 1
    assert world.controller.status()["nodes"]["a"]["condition"] == "silent"
    world.restart("c")
    assert world.run(3).nodes["c"].epoch == world.nodes["b"].epoch == max(world.keys)
    world.nodes["a"].cut_off = False
    world.run(10).assert_on(max(world.keys))
    heard = world.said(events.NodeSilent | events.NodeBack)
    assert heard == [events.NodeSilent("a"), events.NodeBack("a")]


@pytest.mark.parametrize("mode", ["packet", "flow"])
def test_a_counter_or_pktids_past_half_are_renewed_once(tmp_path, mode):
    it = World(tmp_path / "state", replace(CHAIN, mode=mode)).run(3)
    node = it.nodes["b"]
    node.count, node.next_packet = 2**46 - 1, node.next_packet + BLOCK // 2
    it.run(12).assert_on(1)
    assert len(it.blocks) == 3
    node.count, node.next_packet = 2**46, node.next_packet + 1
    it.run(30).assert_on(3)
    assert (node.count, node.next_packet) == (0, 3 * BLOCK + 1)


def test_epochs_end_clearly(tmp_path):
    (state := tmp_path / "state").mkdir()
    stored.save(state, CHAIN)
    ledger.save(state, ledger.Ledger("live", 65532, 65532))
    it = World(state).run(3)
    for _ in range(3):
        it.controller.keying.rotate()
        it.run(8).assert_on(65535)
    it.restart("b")
    assert not it.run(5).nodes["b"].keys
    assert "epochs are used up" in it.controller.status()["spent"]
    assert len(it.said(events.Trouble)) == 1
    with pytest.raises(InputError, match="used up its epochs"):
        it.up()


@pytest.mark.parametrize(
    ("text", "phrase"),
    [(None, "missing"), ("{", "damaged"), ('{"version": 2}', "version 2"), ("old", "older")],
)
def test_a_lost_or_old_ledger_is_refused(world, text, phrase):
    path = world.state / ledger.FILE
    old = path.read_text()
    world.controller.keying.rotate()
    world.run(2)
    path.unlink()
    if text:
        path.write_text(old if text == "old" else text)
    with pytest.raises(InputError, match=phrase):
        world.up()


def test_an_edited_retention_is_never_applied(world):
    before = world.said()
    stored.save(world.state, edited := replace(CHAIN, retention=stored.Retention(1, 1)))
    world.chain = edited
    with pytest.raises(InputError, match="was changed"):
        world.resume()
    begin_run(world.state, replace(CHAIN, flows=9), "live")  # and then the start fails
    assert before and logged(world.state, events.Event) == before


def test_no_key_is_given_while_the_ledger_cannot_be_written(world, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(ledger, "save", full)
        world.restart("c")
        assert not world.run(5).nodes["c"].keys
        assert "No space" in world.controller.status()["disk_error"]
    world.run(10).assert_on(3)
    assert len(world.said(events.DiskFull)) == 1 and not world.controller.disk_error


def test_each_loss_on_a_busy_edge_is_raised_once(world):
    world.to_drop = 1
    assert world.run(15).missing() == {("a", "b"): 1}
    world.resume()
    world.to_drop = 3
    assert world.run(15).missing() == {("a", "b"): 4}
    world.resume()
    assert world.run(15).missing() == {("a", "b"): 4}


def test_the_loss_of_everything_is_raised_and_counted(world):
    world.to_drop = 10**6
    assert world.run(10).missing()
    world.traffic = False
    assert world.run(15).missing() == {("a", "b"): 100}


def test_a_stalled_fabric_raises_nothing_and_hides_no_later_loss(world):
    for _ in range(5):
        world.delay = 25 * STEP
        world.run(2.5)
        world.delay = 0
        world.run(1.3)
    assert not world.missing()
    world.delay = DAY
    assert world.run(12).missing()
    world.delay = 0
    before = world.run(15).missing()
    world.to_drop = 1
    assert world.run(15).missing() - before == {("a", "b"): 1}


def test_a_loss_is_found_after_probes_that_went_unanswered(world):
    world.nodes["b"].log_full, world.to_drop = True, 2
    assert not world.run(70).missing()
    world.nodes["b"].log_full = False
    assert world.run(75).missing() == {("a", "b"): 2}


def test_an_old_answer_is_not_taken_for_a_new_one(world):
    """The node's log has room only for the last probe of each batch, behind an old answer."""
    node = world.nodes["b"]
    obey, old = node.obey, struct.pack(">BH", 17, 1).ljust(36, b"\0")

    def crowded(message):
        node.log_full = message[0] == 6 and not (message[1] and message[3])
        node.records += [old] * (message[0] == 6)
        obey(message)

    node.obey, rounds = crowded, world.controller.prober.rounds
    assert not world.run(20).missing() and world.controller.prober.rounds > rounds + 2


@pytest.mark.parametrize("name", "ab")
def test_a_restart_is_no_loss_but_a_later_loss_is(world, name):
    world.run(5).traffic = False
    world.run(1).restart(name)
    world.run(5).traffic = True
    assert not world.run(20).missing()
    world.to_drop = 1
    assert world.run(15).missing() == {("a", "b"): 1}


def test_a_new_controller_flushes_a_node_that_is_slow_to_connect(world):
    world.resume()
    world.nodes["a"].cut_off = world.nodes["b"].cut_off = True
    world.controller.prober.flush()
    world.run(3).nodes["a"].cut_off = False
    assert world.run(12).controller.prober.unflushed == ["b"]


def test_a_key_is_kept_as_long_as_logs_may_need_it(world):
    for _ in range(6):
        world.controller.keying.rotate()
        world.run(7)
    assert keys.epochs(world.state) == [1, 2, 3, 4, 5, 6, 7]
    for epoch in range(1, 7):  # as if they were made long before the oldest record that is left
        os.utime(keys.epoch_path(world.state, epoch), (0, 0))
    world.controller.keying.rotate()
    assert keys.epochs(world.run(7).state) == [3, 4, 5, 6, 7, 8]
