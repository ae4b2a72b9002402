"""Live networks in namespaces. Starting one is slow, so each test takes one through a lot."""

import os
import threading
from collections import defaultdict

import pytest
from fabric_kit import (
    BAD_SPINE,
    CAUGHT,
    LEAF_SPINE,
    WAYPOINT,
    Attack,
    datagram,
    findings,
    logged,
    mac,
    number_of,
    sdnsec,
    topology_file,
    validate,
)
from leftovers import programs_from
from marks import slow
from network import Host, big_file
from nf_kit import PATIENCE, wait_until
from system_kit import System
from vigil.control.sdnsec import events, live
from vigil.validator.errors import InputError

NAME = f"test{os.getpid()}"
PATIENT = "failover after 1m"  # so that a busy machine's late hellos cut no link


class Live(System):
    def file(self, text, *first):
        text = "\n".join(line for line in text.splitlines() if not line.startswith("network"))
        return topology_file(self.folder, text, f"network {NAME}", *first)

    def command(self, *words, status=0):
        return sdnsec(*words, "--state", self.state, status=status)

    def up(self, path, *options):
        said = self.command("up", path, "--unproved", *options)
        homes = self.status()["hosts"] | self.status()["namespaces"]
        self.at = {name: Host(name, home, self.network) for name, home in homes.items()}
        return said

    def status(self):
        return live.status(self.state)

    def connect(self):
        """The two ends of a TCP connection from Alice to Bob."""
        server, client = self.at["bob"].socket(), self.at["alice"].socket()
        server.bind(("10.0.0.2", 0))
        server.listen()
        client.connect(server.getsockname())
        accepted = self.network.enter_context(server.accept()[0])
        accepted.settimeout(PATIENCE)
        return client, accepted


def exchange(one, other, size=30_000):
    for sender, receiver in ((one, other), (other, one)):
        sender.sendall(sent := big_file()[:size])
        with receiver.makefile("rb") as stream:
            assert stream.read(size) == sent


def numbers(tap):
    """Of the datagrams that the tests made."""
    return [number_of(frame) for frame in tap.frames() if frame[-38:-34] == b"\xc0\0\2\1"]


@pytest.fixture
def it(network, tmp_path):
    with Live(network, tmp_path).leaving_nothing(NAME) as made:
        yield made


def test_hosts_exchange_tcp_which_survives_a_cut_and_still_validates(it):
    assert "is up" in it.up(it.file(LEAF_SPINE, "failover after 1s"))
    ends = it.connect()
    exchange(*ends)
    it.command("validate")
    paths = (event.route for event in logged(it.state, events.PathIssued))
    hop = [path for path in paths if path.flow.src == mac("alice")][-1].hops[1]
    spine = f"spine{hop.switch - 0xA002}"
    it.at[spine].run(f"ip link set dev port{hop.port} down")
    exchange(*ends)
    wait_until(lambda: ["leaf2", spine] in it.status()["dead_links"])
    assert f"the link leaf2 -- {spine} is down" in it.command("status", status=1)
    it.at[spine].run(f"ip link set dev port{hop.port} up")
    wait_until(lambda: it.status()["healthy"])
    exchange(*ends)
    with pytest.raises(InputError, match="is up"):
        it.up(it.file(LEAF_SPINE, "failover after 1s"))
    it.command("down")
    data = validate(it.state)
    assert data["valid"] and data["reports"] > 120 and data["compared"] >= 3, data


def test_a_path_change_mixes_no_paths_and_each_attack_is_caught(it):
    it.up(it.file(WAYPOINT, PATIENT), *BAD_SPINE)
    alice, carol, bob = (it.at[name].capture() for name in ("alice", "carol", "bob"))
    wires = {
        (switch, port): it.at[switch].capture(f"port{port}")
        for switch in ("spine1", "spine2", "leaf2", "leaf3")
        for port in (0, 1)
    }
    sent, stop = [], threading.Event()

    def send():
        while len(sent) < 20_000 and not stop.wait(0.005):
            alice.send(datagram("alice", "bob", len(sent)))
            sent.append(len(sent))

    (sender := threading.Thread(target=send)).start()
    try:
        for rules in (["allow alice -> bob via spine2 then leaf3 then spine1 monitor static"], []):
            before = len(sent)
            wait_until(lambda before=before: len(sent) > before + 10)
            it.command("reload", it.file(WAYPOINT, PATIENT, *rules))
    finally:
        stop.set()
        sender.join()
    wait_until(lambda: sorted(numbers(bob)) == sent)
    trails = defaultdict(list)
    for (switch, port), tap in wires.items():
        for number in numbers(tap):
            trails[number].append(f"{switch}.{port}")
    assert {" ".join(trails[number]) for number in sent} == {
        "spine1.0 spine2.1 leaf2.1 leaf3.0",
        "spine1.1 spine2.0 leaf2.0 leaf3.1",
    }
    assert not findings(it.state)

    def through(tap, source, number, port=9):
        tap.send(datagram(source, "bob", number, port))
        wait_until(lambda: number in numbers(bob))

    alice.send(datagram("alice", "bob", Attack.DROP << 8, Attack.DROP))
    assert findings(it.state) == CAUGHT[Attack.DROP][0]
    through(carol, "carol", 1 << 30, Attack.LEND)
    for attack in CAUGHT.keys() - {Attack.DROP}:
        alice.send(datagram("alice", "bob", attack << 8, attack))
    through(alice, "alice", 1 << 31)
    it.command("down")
    found = findings(it.state)
    for attack, (expected, copies) in CAUGHT.items():
        assert numbers(bob).count(attack << 8) == copies
        assert expected <= found or attack == Attack.DROP  # the replayed copies now outnumber it


@slow
def test_a_network_outlives_its_switches_and_its_controller(it):
    lines = PATIENT, "expire after 10s", "allow alice <-> bob"
    it.up(it.file(LEAF_SPINE, *lines))
    ends = it.connect()
    for switch in ("leaf1", "spine1", "spine2", "leaf2"):
        it.kill(switch)
        exchange(*ends)
        wait_until(lambda name=switch: it.status()["switches"][name]["restarts"] == 1)
    it.at["bob"].serve_http()
    assert it.at["alice"].curl("http://10.0.0.2/big") == big_file()
    assert it.at["alice"].ping("10.0.0.3")
    it.kill("controller")
    assert "has no controller" in it.command("status", status=1)
    assert "controller is not running" in it.command("validate")
    with pytest.raises(InputError, match="are not proved"):
        it.command("up", it.file(LEAF_SPINE, *lines))
    with pytest.raises(InputError, match="cannot be replaced"):
        it.command("up", it.file(LEAF_SPINE, *lines), "--unproved", "--switch", "spine1=nop")
    assert "Resumed" in it.up(it.file(LEAF_SPINE, *lines, "deny alice <-> carol"))
    assert not it.at["alice"].ping("10.0.0.3", seconds=1)
    issued = len(logged(it.state, events.PathIssued))
    wait_until(lambda: exchange(*ends) or len(logged(it.state, events.PathIssued)) >= issued + 4)
    it.kill("controller")
    it.command("down")
    it.up(it.file(LEAF_SPINE, *lines))
    exchange(*it.connect())
    data = validate(it.state)
    assert data["valid"] and "a controller ended without warning" in data["notes"], data


def test_a_failed_start_leaves_nothing_and_not_being_root_is_a_clear_error(it, monkeypatch):
    path = it.file("switch s\nhost a at s\nhost b at s")
    monkeypatch.setattr("vigil.control.staging.module_command", lambda _: ["false"])
    with pytest.raises(InputError, match="controller stopped"):
        it.up(path)
    assert not (it.state / "run").exists() and not programs_from(it.state)
    with pytest.raises(InputError, match="has no controller"):
        it.command("reload", path)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(InputError, match="`vigil sdnsec up` needs root"):
        it.up(path)
