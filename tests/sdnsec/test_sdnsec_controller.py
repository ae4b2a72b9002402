"""The controller with the real switches. A test decides when each frame and message arrives."""

import random
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace

import pytest
from fabric_kit import (
    EVERYONE,
    LEAF_SPINE,
    VIDEO,
    datagram,
    findings,
    logged,
    mac,
    number_of,
    topology_file,
    validate,
)
from vigil.control.logs import DiskFullError, Logs
from vigil.control.sdnsec import events, history, messages, planner, programs, replay
from vigil.control.sdnsec.book import Book
from vigil.control.sdnsec.headers import legs_in
from vigil.control.sdnsec.incidents import Restart, Rewire
from vigil.control.sdnsec.routes import FailoverPath
from vigil.control.sdnsec.state import Network
from vigil.control.sdnsec.topology.read import read_topology
from vigil.control.steps import Frame
from vigil.toolchain.values import SECOND

START = 1_700_000_000 * SECOND
ONE_WAY, OTHER_WAY = "via spine1 then leaf3 then spine2", "via spine2 then leaf3 then spine1"


class World(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.state = folder, folder / "state"
        self.wires = defaultdict(list)  # the frames on each, but for hellos

    def read(self, *first, text=LEAF_SPINE):
        return read_topology(topology_file(self.folder, text, *first))

    def start(self, *first, live=False):
        self.state.mkdir(exist_ok=True)
        network = Network("replay", topology := self.read(*first))
        self.hosts = {it.name: (topology.by_id[it.switch].name, it.port) for it in topology.hosts}
        launches = programs.prepare(topology, {}, lambda _: None)
        self.run = self.enter_context(
            replay.running(self.state, network, launches, self._write, START)
        )
        self.run.controller._live = live

    def _write(self, near, far, _, frame):
        if far in self.hosts:
            self.wires[far].append(frame)
        elif frame[0] != 0xFF:
            self.wires[near, far].append(frame)

    def inject(self, host, frame):
        """It goes no further than its first wire."""
        switch, port = self.hosts[host]
        self.run.fabric.start(switch, [Frame(self.run.now, port, frame)])

    def receivers(self, source, target, frame=None, **how):
        self.wires.clear()
        self.run.send(source, frame or datagram(source, target, **how))
        self.run.flush()
        return sorted(name for name in self.hosts for _ in self.wires.get(name, ()))

    def way(self):
        """Of the last frame."""
        return [wire[1] for wire in self.wires if isinstance(wire, tuple)]

    def legs(self):
        return legs_in(next(it for wire, it in self.wires.items() if wire not in self.hosts)[0])

    def wait(self, seconds):
        self.run.pass_time(self.run.now + int(seconds * SECOND))

    def cut(self, *ends, works=False):
        self.run.suffer(Rewire(frozenset(ends), works))

    def status(self):
        return self.run.controller.status()

    def findings(self):
        self.run.survey()
        return findings(self.state)


@pytest.fixture
def world(tmp_path, _no_waiting_for_the_disk):
    with World(tmp_path) as made:
        yield made


def test_an_allowed_flow_costs_one_frame_for_both_ways_and_no_other_gets_a_path(world):
    world.start("class web = tcp to port 80")
    assert world.receivers("alice", "bob", port=80, protocol=6) == []
    assert world.receivers("alice", "bob", port=80, protocol=6) == ["bob"]
    assert world.receivers("bob", "alice", source_port=80, protocol=6) == ["alice"]
    for _ in range(2):
        assert world.receivers("alice", "bob", port=23, protocol=6) == []
        assert world.receivers("carol", "vault") == []
        assert world.receivers("carol", None, datagram("alice", "vault")) == []
    assert (world.status()["paths"], world.status()["denied"]) == (2, 6)
    assert world.receivers("carol", EVERYONE) == ["alice", "bob", "vault"]
    assert [world.receivers("alice", VIDEO) for _ in range(2)] == [[], ["bob", "carol"]]
    assert not world.findings()
    keys = [path.read_text() for path in (world.state / "keys").glob("[ep]*.key")]
    assert len(set(keys)) == 10


@pytest.mark.parametrize("monitor", ["", "monitor"])
def test_a_flow_in_use_is_renewed_and_an_idle_one_is_forgotten(world, monitor):
    world.start("expire after 10s", f"allow alice <-> bob {monitor}")
    world.receivers("alice", "bob")
    ids = set()
    for _ in range(25):
        assert world.receivers("alice", "bob") == ["bob"]
        ids.add(world.legs()[0].id)
        world.wait(1)
    assert 5 <= len(ids) <= 7 and world.status()["paths"] == 1
    world.wait(20)
    assert world.status()["paths"] == 0 and world.receivers("alice", "bob") == []
    assert world.receivers("alice", EVERYONE) == ["bob", "carol", "vault"]
    assert not world.findings()


def test_after_a_cut_a_flow_takes_a_renewed_failover_path_and_then_a_new_path(world):
    world.start("allow alice -> bob static monitor")
    world.wait(2 * 3600)  # so the first failover paths have expired
    assert world.receivers("alice", "bob") == ["bob"]
    spine, before = world.way()[0], world.legs()[0].id
    world.cut(spine, "leaf2")
    assert world.receivers("alice", "bob") == []  # no switch can know yet
    controller, world.run.control = world.run.control, lambda: None
    world.wait(0.5)
    assert world.receivers("alice", "bob") == ["bob"] and len(world.way()) == 4
    world.run.control = controller
    world.wait(0.5)
    assert world.receivers("alice", "bob") == ["bob"] and spine not in world.way()
    assert world.legs()[0].id != before
    assert world.status()["dead_links"] == [["leaf2", spine]]
    assert not world.findings()
    data = validate(world.state)
    assert (
        data["reports"] == 3
        and f"on {spine} -> leaf2 as that link went down: 1" in data["notes"][0]
    )


def test_a_pinned_flow_detours_only_if_it_may_and_comes_back_with_its_link(world):
    world.start(
        f"allow alice -> bob {ONE_WAY} static", f"allow bob -> alice {ONE_WAY} no detour static"
    )
    world.cut("spine1", "leaf3")
    world.wait(1)
    assert (world.receivers("alice", "bob"), world.way()) == (["bob"], ["spine1", "leaf2"])
    assert world.receivers("bob", "alice") == []
    world.cut("spine1", "leaf3", works=True)
    world.wait(1)
    assert world.receivers("bob", "alice") == ["alice"] and "leaf3" in world.way()
    assert not world.findings()


@pytest.mark.parametrize("others", ["", "allow carol -> bob report nowhere"])
def test_no_failover_path_hides_a_flow_that_may_not_take_it(world, others):
    wiring = [line for line in LEAF_SPINE.splitlines() if not line.startswith(("allow", "deny"))]
    topology = world.read("allow alice -> bob no detour, monitor", others, text="\n".join(wiring))
    world.read = lambda: topology
    world.start()
    world.wait(1)
    issues = world.run.controller._book.issues.values()
    failovers = [it for it in issues if isinstance(it.route, FailoverPath)]
    assert bool(failovers) == bool(others)
    assert all(it.reporters and it.monitored for it in failovers)


def test_a_tree_leaves_out_what_is_cut_off_until_it_is_back(world):
    world.start()
    for works, expected in ((False, ["carol", "vault"]), (True, ["bob", "carol", "vault"])):
        for spine in ("spine1", "spine2"):
            world.cut("leaf2", spine, works=works)
        world.wait(1)
        assert world.receivers("alice", EVERYONE) == expected
    assert not world.findings()


def test_loss_from_long_before_a_cut_is_not_excused(world):
    world.start("allow alice -> bob via spine1 static monitor")
    world.cut("spine1", "leaf2")
    world.receivers("alice", "bob")
    world.cut("spine1", "leaf2", works=True)  # too soon for any switch to notice
    world.wait(6)
    world.cut("spine1", "leaf2")
    world.wait(1)
    assert world.findings() == {("dropped", "spine1 leaf2", "alice")}


@pytest.mark.parametrize("seed", range(2))
def test_while_routes_change_no_packet_is_lost_or_follows_a_mix_of_two(world, seed):
    """Frames stay on the wires, and switches get their messages late and in any order."""

    def rules(way, members):
        unicast = f"allow alice -> bob {way} static monitor"
        return unicast, f"group news = 239.2.2.2 to {members}", "allow alice -> news static monitor"

    versions = [rules(ONE_WAY, "bob, vault"), rules(OTHER_WAY, "carol")]
    world.start(*versions[0])
    run, chance, news = world.run, random.Random(seed), bytes.fromhex("01005e020202")
    for number in range(0, 400, 2):
        if number % 50 == 20:
            versions.reverse()
            run.controller.reload(world.read(*versions[0]))
        world.inject("alice", datagram("alice", "bob", number))
        world.inject("alice", datagram("alice", news, number + 1))
        run.controller.tick(run.now, 0)
        if run.mail:
            run.deliver_mail(chance.choice(sorted(run.mail)))
        if chance.random() < 0.3:
            run.fabric.hop()
    run.fabric.settle()
    trails, ids = defaultdict(set), defaultdict(set)
    for wire, frames in world.wires.items():
        for frame in frames:
            trails[number_of(frame)].add(wire if wire in world.hosts else ">".join(wire))
    for frame in world.wires["leaf1", "spine1"] + world.wires["leaf1", "spine2"]:
        ids[legs_in(frame)[0].id].add(frozenset(trails[number_of(frame)]))
    assert {" ".join(sorted(trails[number])) for number in range(0, 400, 2)} == {
        "bob leaf1>spine1 leaf3>spine2 spine1>leaf3 spine2>leaf2",
        "bob leaf1>spine2 leaf3>spine1 spine1>leaf2 spine2>leaf3",
    }
    audiences = {" ".join(sorted(trails[n] & world.hosts.keys())) for n in range(1, 400, 2)}
    assert audiences == {"bob vault", "carol"}
    assert len(ids) == 18 and all(len(found) == 1 for found in ids.values())
    assert not world.findings()


def test_a_reload_withdraws_what_is_denied_and_leaves_the_rest(world):
    world.start("allow alice -> bob, carol static")
    world.receivers("alice", "carol")
    before = world.legs()[0].id
    world.run.suffer(world.read("allow alice -> carol static", "deny alice -> bob"))
    assert world.receivers("alice", "bob") == []
    assert world.receivers("alice", "carol") == ["carol"] and world.legs()[0].id == before


def test_a_switch_that_restarts_gets_its_state_again(world):
    world.start("allow alice -> bob via spine1 monitor")
    world.receivers("alice", "bob")
    for switch in ("leaf1", "spine1", "leaf2"):
        world.run.suffer(Restart(switch))
        assert world.receivers("alice", "bob") == ["bob"]
        assert world.receivers("alice", EVERYONE) == ["bob", "carol", "vault"]
        world.wait(2)
    world.cut("spine1", "leaf2")
    world.wait(1)
    assert world.receivers("alice", "bob") == ["bob"]
    assert not world.findings() and world.status()["switches"]["spine1"]["restarts"] == 1


def test_flows_move_off_a_switch_that_stops_answering(world):
    world.start("allow alice -> bob static monitor")
    world.receivers("alice", "bob")
    spine, deliver = world.way()[0], world.run.deliver_mail
    world.run.deliver_mail = lambda name: (
        world.run.mail.pop(name) if name == spine else deliver(name)
    )
    world.wait(12)
    assert world.status()["switches"][spine]["condition"] == "silent" and world.status()["ready"]
    assert world.receivers("alice", "bob") == ["bob"] and spine not in world.way()
    assert not world.findings()


def test_a_switch_that_keeps_its_counts_to_itself_is_a_finding(world):
    world.start("allow alice -> bob via spine1 static monitor")
    deliver, asking = world.run.deliver_mail, messages.ask_counts(0)[0]

    def deliver_without_polls(name):
        if name == "spine1":
            world.run.mail[name] = [b"" if it[0] == asking else it for it in world.run.mail[name]]
        deliver(name)

    world.run.deliver_mail = deliver_without_polls
    assert world.receivers("alice", "bob") == ["bob"]
    assert world.findings() == {("uncounted", "spine1", "alice")}


@pytest.mark.parametrize("seconds", [1, 5])
def test_a_switch_cannot_pass_off_its_drops_as_diverted(world, monkeypatch, seconds):
    world.start("allow alice -> bob via spine1 static monitor")
    counting, ids = world.run.controller._counting, {it.name: it.id for it in world.read().switches}
    take = counting.take

    def as_if_spine1_dropped_all(switch, counts):
        if switch == ids["spine1"]:
            counts = replace(counts, diverted=counts.passed)
        take(switch, replace(counts, passed=0) if switch == ids["leaf2"] else counts)

    monkeypatch.setattr(counting, "take", as_if_spine1_dropped_all)
    for _ in range(seconds):
        world.receivers("alice", "bob")
        world.wait(1.5)
    assert world.findings() == ({("diverted", "spine1 leaf2", "alice")} if seconds > 1 else set())
    notes = validate(world.state)["notes"]
    assert any("on spine1 -> leaf2" in note for note in notes) == (seconds == 1)


def test_no_route_is_used_before_it_is_on_the_disk(world, monkeypatch):
    def fail(_):
        raise DiskFullError("the disk is full")

    world.start(live=True)
    with monkeypatch.context() as patch:
        patch.setattr(Logs, "sync", fail)
        assert [world.receivers("alice", "bob") for _ in range(3)] == [[], [], []]
        assert world.status()["disk_error"] and world.receivers("bob", EVERYONE)
    world.run.sync()
    world.run.control()
    assert world.receivers("alice", "bob") == ["bob"]


def test_a_busy_route_is_sampled_and_a_quiet_one_is_not(world):
    world.start("log rate 1kB/s", "allow alice, carol -> bob static", live=True)
    for _ in range(2):
        for _ in range(500):
            world.run.send("alice", datagram("alice", "bob"))
        world.run.flush()
    world.receivers("carol", "bob")
    assert world.status()["switches"]["leaf2"]["reports"] == 501
    world.wait(1)
    world.receivers("alice", "bob")
    assert not world.findings()
    data = validate(world.state)
    assert data["reports"] == 502 and "too many packets to report each: 1" in data["notes"][0]


def test_one_host_cannot_take_all_the_room(world, monkeypatch):
    monkeypatch.setattr(planner, "MOST_FLOWS_OF_HOST", 3)  # two are its broadcast trees
    world.start()
    pairs = ("alice", "bob"), ("alice", "carol"), ("carol", "alice")
    assert [[world.receivers(*pair) for _ in range(2)][1] for pair in pairs] == [
        ["bob"],
        [],
        ["alice"],
    ]
    assert world.status()["crowded_out"]


def test_ids_wrap_around_those_in_use_and_go_on_in_the_next_run(world):
    world.start()
    world.close()
    issued = logged(world.state, events.Issued)
    assert [event.route.id for event in issued] == list(range(1, len(issued) + 1))
    legacy = history.legacy(world.state, START + 600 * SECOND)
    assert legacy.last_id == len(issued)
    assert {type(event) for event in legacy.issued} == {events.FailoverIssued}
    kept = [replace(issued[0], route=replace(issued[0].route, id=it)) for it in (1, 2**24 - 1)]
    book = Book(None, 2**24 - 3, kept)
    assert [book.fresh_id(), book.fresh_id()] == [2**24 - 2, 2]
    assert issued[0].route.flow.src == mac("alice")
