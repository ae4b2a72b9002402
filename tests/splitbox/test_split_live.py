"""Live boxes in namespaces, between two Linux hosts."""

import json
import os
import socket
import threading
from ipaddress import IPv4Address

import pytest
from marks import slow
from network import Host, big_file
from nf_kit import wait_until
from scapy.layers.inet import IP, UDP
from split_kit import ETHER, EXAMPLES, rule_file, splitbox
from system_kit import System
from vigil.control.splitbox import addresses, live
from vigil.control.splitbox.compiler import compile_rules

NAME, OUTSIDE, PUBLIC = f"split{os.getpid()}", "203.0.113.1", "203.0.113.5"


class Live(System):
    def file(self, example, *first):
        lines = (EXAMPLES / example).read_text().splitlines()
        kept = (line for line in lines if not line.startswith("box"))
        return rule_file(self.folder, f"box {NAME}", "blinds 64", *first, *kept, name=example)

    def command(self, *words, status=0):
        return splitbox(*words, "--state", self.state, status=status)

    def up(self, *words):
        assert "is up" in self.command("up", *words)
        homes = self.status()["hosts"] | self.status()["namespaces"]
        self.at = {name: Host(name, home, self.network) for name, home in homes.items()}
        self.at["outside"].address("eth0", f"{OUTSIDE}/24")
        return self.at["outside"], self.at["inside"]

    def status(self):
        return live.status(self.state)


@pytest.fixture
def it(network, tmp_path):
    with Live(network, tmp_path).leaving_nothing(NAME) as made:
        yield made


@pytest.mark.parametrize("processors", [2, 3])
def test_a_firewall_lets_in_what_it_should_and_a_processor_sees_only_its_own(it, processors):
    outside, inside = it.up(it.file("firewall.rules"), "--processors", processors, "--unproved")
    tap = it.at["controller"].capture(f"c-p{processors}", outgoing=True)
    inside.address("eth0", f"{PUBLIC}/24")
    inside.serve_http(), inside.serve_http(8080), outside.serve_http()
    assert (
        outside.ping(PUBLIC) and outside.curl(f"http://{PUBLIC}/") == f"inside {OUTSIDE}".encode()
    )
    assert outside.curl(f"http://{PUBLIC}:8080/", seconds=0.5) is None
    seen = tap.frames()
    assert {len(frame) for frame in seen} == {74, 90} and {frame[44] for frame in seen} == {
        processors
    }
    assert not any(IPv4Address(address).packed in b"".join(seen) for address in (OUTSIDE, PUBLIC))
    assert inside.curl(f"http://{OUTSIDE}/big") == big_file()
    opened = it.file("firewall.rules", "accept tcp to port 8080")
    assert "new rules" in it.command("renew", opened, "--processors", processors)
    assert outside.curl(f"http://{PUBLIC}:8080/")
    assert "other `processors`" in it.command("renew", opened, "--processors", 4, status=2)
    assert "is down." in it.command("down") and "is down" in it.command("status", status=1)
    assert not (it.state / "run").exists()


@pytest.mark.parametrize("processors", [2, 3])
def test_a_static_nat_carries_tcp_both_ways(it, processors):
    made = it.folder / "bundles"
    splitbox("compile", it.file("nat.rules"), "--out", made, "--processors", processors)
    back = it.file("nat-back.rules", f"processors {processors}")
    outside, inside = it.up(made, "--back", back, "--unproved")
    inside.address("eth0", "10.0.0.5/24")
    inside.route("default dev eth0")
    outside.route(f"{PUBLIC} via 10.0.0.5 dev eth0 onlink")
    inside.serve_http(8080)
    arrivals = outside.capture()
    assert outside.ping(PUBLIC) and outside.curl(f"http://{PUBLIC}/big") == big_file()
    sources = {frame[26:30] for frame in arrivals.frames() if frame[12:14] == b"\x08\0"}
    assert sources == {IPv4Address(PUBLIC).packed}
    assert len(json.loads(it.command("status", "--json"))["pids"]) == 2 * (processors + 2) + 1


def test_no_frame_is_lost_to_renewals_or_a_new_controller_and_dead_nodes_come_back(it):
    rules = rule_file(it.folder, f"box {NAME}", "blinds 64", "renew every 1s", "accept udp")
    outside, inside = it.up(rules, "--unproved")
    sender, receiver, sent, stop = outside.capture(), inside.capture(), [], threading.Event()
    start = bytes(ETHER / IP(src=OUTSIDE, dst=PUBLIC) / UDP() / bytes(24))[:-4]

    def send():
        while len(sent) < 20_000 and not stop.wait(0.003):
            sent.append(start + len(sent).to_bytes(4))
            sender.send(sent[-1])

    def generation():
        return it.status()["boxes"]["in"]["generation"]

    (thread := threading.Thread(target=send)).start()
    try:
        wait_until(lambda: generation() >= 1)
        it.kill("controller")
        assert "has no controller" in it.command("status", status=1)
        assert "not proved" in it.command("up", rules, status=2)
        assert "Resumed" in it.command("up", rules, "--unproved")
        before = generation()
        it.command("renew")
        assert generation() > before
    finally:
        stop.set()
        thread.join()
    wait_until(lambda: set(sent) <= set(receiver.frames()))
    assert sum(frame.startswith(start) for frame in receiver.frames()) == len(sent)
    for name in ("entry", "processor-2", "client"):
        it.kill(name)
    last = start + b"last"
    wait_until(lambda: sender.send(last) or last in receiver.frames())
    wait_until(lambda: it.status()["healthy"])


def test_nodes_that_were_started_by_hand_take_their_bundles(network, tmp_path):
    rules, made = rule_file(tmp_path, "blinds 64", "accept udp to port 7"), tmp_path / "bundles"
    box, cloud, ends = compile_rules(rules).box, network.host("cloud"), []
    for at, party in enumerate(box.parties):
        network.wire(host := network.host(party), "cloud", cloud, f"port{at}", mtu=1600)
        ports = {"entry": ("cloud", "frames"), "client": ("frames", "cloud")}.get(party, ("cloud",))
        if len(ports) == 2:
            network.wire(host, "frames", cloud, party)
            ends.append(cloud.capture(party))
        nf, control = f"splitbox/{addresses.role_of(party)}", ("--control", tmp_path / party)
        host.start_nf(nf, *ports, arguments=control, **addresses.settings_of(box, party))
    cloud.bridge(*(f"port{at}" for at in range(4)))
    for generation in (0, 1):
        splitbox("compile", rules, "--out", made, "--generation", generation)
        for party in reversed(box.parties):
            splitbox("load", made / f"{party}.json", tmp_path / party)
        frames = [
            bytes(ETHER / IP(src=OUTSIDE, dst=PUBLIC, id=generation) / UDP(dport=n)) for n in (8, 7)
        ]

        def passes(frames=frames):
            for frame in frames:
                ends[0].send(frame)
            return frames[1] in ends[1].frames()

        wait_until(passes)
        assert frames[0] not in ends[1].frames()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as dead:
        dead.bind(str(tmp_path / "dead"))
    assert "cannot send" in splitbox("load", made / "entry.json", tmp_path / "dead", status=2)


@slow
def test_up_proves_the_nodes_first(it):
    it.up(it.file("firewall.rules"))
    assert it.status()["healthy"] and not it.status()["unproved"]
