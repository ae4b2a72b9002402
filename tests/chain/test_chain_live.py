"""Live chains in namespaces. Starting one is slow, so each test takes its chain through a lot.

Each scenario has a flow of its own, so the logs say in the end exactly what each one caused.
"""

import ctypes
import fcntl
import json
import os
import shutil
import socket
import struct
import termios
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from chain_kit import (
    BAD_SWITCH,
    CLIENT,
    PUBLIC,
    Attack,
    alerts,
    chain,
    example,
    flow_of,
    logged,
    missing,
    outbound,
    samples,
    text_of,
    violations,
)
from leftovers import programs_from
from marks import slow
from network import Host, big_file
from nf_kit import execute, wait_until
from system_kit import System
from vigil.control import deployment, namespaces, requests
from vigil.control.auditbox import chain as stored
from vigil.control.auditbox import events, live, records
from vigil.validator.errors import InputError

NAME = f"test{os.getpid()}"


def own_namespaces():
    return sorted(path.name for path in Path("/run/netns").glob(f"{NAME}.*"))


class Live(System):
    def __init__(self, network, policy, state):
        self.network, self.policy, self.state = network, policy, state

    def up(self, *options):
        said = chain("up", self.policy, "--state", self.state, "--unproved", *options)
        self.ids = {node.name: node.id for node in stored.load(self.state).nodes}
        hosts = {
            name: Host(name, home, self.network) for name, home in self.status()["hosts"].items()
        }
        self.lan, self.wan = hosts["lan"], hosts.get("wan")
        return said

    def tap(self):
        self.entrance, self.exit = self.lan.capture(), self.wan.capture()

    def command(self, *words, status=0):
        return chain(*words, "--state", self.state, status=status)

    def status(self):
        return live.status(self.state)

    def attack(self, attack, source, to="lan", skip=0, count=1):
        message = struct.pack(">HHHII", attack, self.ids[source], self.ids[to], skip, count)
        path = deployment.socket_path(self.state, "switch")
        with (
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as wire,
            requests.short_path(path) as to,
        ):
            wire.sendto(message, to)
            wait_until(lambda: fcntl.ioctl(wire, termios.TIOCOUTQ, bytes(4)) == bytes(4))  # read

    def send(self, flow, texts, ttl=64):
        for text in texts:
            self.entrance.send(outbound(flow, text.encode(), ttl))

    def through(self, flow, texts="abcd", ttl=64):
        """The texts that leave the chain, up to the last one."""
        self.send(flow, texts, ttl)
        left = ""
        while not left.endswith(texts[-1]):
            frame = self.exit.receive()
            left += text_of(frame).decode() if flow_of(frame) == flow else ""
        return left

    def memory(self, name):
        """Its own pages, in kB. The rings that it shares with the kernel have a fixed size."""
        status = Path(f"/proc/{self.status()['pids'][name]}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0])


@pytest.fixture
def made(network, tmp_path):
    network.host("probe")  # it skips the test if there can be no namespaces
    chains = []

    def make(name, *more, state=tmp_path / "state", rate="100kB/s", **changed):
        changed = {"sample": None, "chain": NAME} | changed
        chains.append(
            Live(network, example(name, tmp_path, f"log rate {rate}", *more, **changed), state)
        )
        return chains[-1]

    yield make
    for it in chains:
        if it.state.exists():
            live.down(it.state, force=True)
    assert not own_namespaces()


@pytest.mark.parametrize("mode", ["packet", "flow"])
@pytest.mark.parametrize(
    ("name", "first", "second"), [("office", "fw", "nat"), ("branching", "light", "heavy")]
)
def test_the_papers_table_1_and_injection_and_replay(made, name, first, second, mode):
    by_flow = mode == "flow"
    it = made(name, "probe every 200ms" * by_flow, mode=mode)
    it.up("--switch", BAD_SWITCH)
    it.tap()
    if (name, mode) == ("branching", "packet"):
        it.kill("controller")  # so `down` must fetch every record

    def under(attack, flow, **how):
        """A low TTL is suspicious, so each packet should go from `first` to `second`."""
        it.attack(attack, first, skip=1, **how)
        return it.through(flow, ttl=5)

    assert it.through(1) == "abcd"  # the NAT changes them, or the light filter lets them by
    assert under(Attack.MODIFY, 2) == "acd"
    assert it.through(3, ttl=5) == "abcd" and it.through(3, "e") == "e"  # the path changes
    assert under(Attack.REROUTE, 4, to="wan") == "acd"
    assert under(Attack.REORDER, 5) == ("acd" if by_flow else "acbd")
    assert under(Attack.DROP, 6) == "acd"
    assert it.through(6, "ef", ttl=5) == "ef"  # the flow goes on after its gap
    assert under(Attack.INJECT, 7) == "abcd"
    assert under(Attack.REPLAY, 8) == ("abcd" if by_flow else "abbcd")
    expected = [(2, "bad_tag", second), (4, "misrouted", "wan"), (7, "bad_tag", second)]
    lost = Counter()
    if by_flow:
        expected += [(flow, "gap", second) for flow in (2, 4, 5, 6)]
        expected += [(5, "late", second), (8, "late", second)]
        it.attack(Attack.DROP, "lan", count=10**6)
        it.send(9, "abc")  # nothing follows these, so only a probe can miss them
        lost = {(first, second): 4, ("lan", first): 3}
        wait_until(lambda: it.status()["missing"] == 7)
    it.command("down")
    assert violations(it.state) == Counter(expected)
    assert missing(it.state) == lost
    assert alerts(it.state) == {item[1:] for item in expected} | {("missing", b) for _, b in lost}


def test_real_hosts_talk_through_rotations_and_crashes(made, network):
    root_before = namespaces.interfaces(None).keys()
    it = made("office-live", "probe every 200ms", sample='all packets matching "icmp"')
    assert f"eth0 in the namespace {NAME}.lan" in it.up()
    assert namespaces.interfaces(None).keys() == root_before
    for home in it.status()["namespaces"].values():
        assert not any(n != "lo" and v["addr_info"] for n, v in namespaces.interfaces(home).items())
    far = "203.0.113.254"
    it.lan.address("eth0", f"{CLIENT}/24")
    it.lan.route("default via 10.0.0.1")
    it.wan.address("eth0", f"{far}/24")
    it.lan.sysctl("ipv4/tcp_rmem", "4096 131072 524288")  # so that no ring can overflow
    it.wan.serve_http()
    assert it.lan.ping(far, "-s 1472 -M do")
    assert it.lan.curl(f"http://{far}/") == f"wan {PUBLIC}".encode()
    rotation = threading.Thread(target=live.rotate, args=(it.state,))
    rotation.start()
    assert it.lan.curl(f"http://{far}/big", "--limit-rate 10M") == big_file()
    rotation.join()
    assert "epoch 3" in it.command("rotate")
    with pytest.raises(InputError, match="is up"):
        it.up()

    pids = it.status()["pids"]
    it.kill("controller")
    assert "has no controller" in it.command("status", status=1)
    assert it.lan.ping(far, "-p 5eed")
    with pytest.raises(InputError, match="not proved"):
        it.command("up", it.policy)
    with pytest.raises(InputError, match="cannot be replaced"):
        it.command("up", it.policy, "--unproved", "--switch", "nop")
    assert "Resumed" in it.up()
    status = json.loads(it.command("status", "--json"))
    assert status["epoch"] == 3 and status["pids"] | {"controller": 0} == pids | {"controller": 0}
    wait_until(lambda: it.status()["probes"] >= 2)
    assert not alerts(it.state)

    it.kill("fw")
    wait_until(lambda: it.status()["epoch"] == 5 and it.status()["ready"])
    assert it.lan.ping(far)

    bystander = it.lan.start("sleep 600")
    pids = it.status()["pids"]
    it.kill("controller")
    assert it.lan.ping(far, "-p f1a5")
    it.command("down")
    assert bystander.poll() is None and not own_namespaces()
    for pid in pids.values():
        with suppress(FileNotFoundError):
            assert not Path(f"/proc/{pid}/cmdline").read_bytes()
    assert "is down" in it.command("status", status=1) and "already" in it.command("down")
    assert ("node_restarted", "fw") in alerts(it.state)
    assert [event.epoch for event in logged(it.state, events.KeyRotated)] == [1, 2, 3, 5]
    for unwatched in ("5eed", "f1a5"):  # what was sampled with no controller is in the logs
        assert sum(bytes.fromhex(unwatched * 4) in frame for frame in samples(it.state)) >= 12


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if execute("mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder).status != 0:
        pytest.skip("cannot mount a small disk")
    try:
        yield folder
    finally:
        execute("umount", "--lazy", folder)


def fill(path):
    with path.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 16))


def test_a_flood_and_a_full_disk_stop_no_forwarding_and_grow_no_memory(made, tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        it = made("office", state=disk / "state", mode="packet", rate="500kB/s")
        try:
            it.up("--switch", BAD_SWITCH)
            it.tap()
            it.attack(Attack.FLOOD, "fw", count=10**6)
            fill(disk / "filler")

            def flood(rounds):
                texts = [letter * 1400 for letter in "abcdefghij"]
                for _ in range(rounds):
                    assert it.through(1, texts) == "".join(texts)

            flood(10)  # over 2 MB of forgeries, and the node's buffer has 1
            wait_until(lambda: "No space left" in it.status()["disk_error"])
            assert "no record is acknowledged" in it.command("status", status=1)
            wait_until(lambda: it.status()["nodes"]["nat"]["violations"] > 500)
            before = {name: it.memory(name) for name in ("nat", "controller")}
            flood(90)
            assert it.memory("nat") < before["nat"] + 256
            assert it.memory("controller") < before["controller"] + 4096
            with pytest.raises(InputError, match="cannot flush"):
                it.command("down")
            (disk / "filler").unlink()
            wait_until(lambda: it.status()["healthy"])
            it.command("down")
        finally:
            live.down(it.state, force=True)
        counted = sum(record.violations for record in logged(it.state, records.Overflow))
        assert counted > 0 and counted + violations(it.state).total() == 100 * 10 * 16
        assert alerts(it.state) == {
            ("bad_tag", "nat"),
            ("overflow", "nat"),
            ("disk_full", "controller"),
        }


@contextmanager
def inside(host):
    """As if this were run on that host."""
    with Path("/proc/thread-self/ns/net").open() as home:
        namespaces.enter(host.namespace)
        try:
            yield
        finally:
            assert ctypes.CDLL(None).setns(home.fileno(), 0) == 0


def test_up_cleans_up_after_a_failure_and_gives_back_an_interface(made, network, monkeypatch):
    it, box, far = made("office"), network.host("box"), network.host("far")
    network.wire(box, "uplink", far, "eth0")
    lines = (
        f"chain {NAME}",
        "gateway lan",
        "gateway wan interface uplink",
        "pipelet p",
        "lan -> wan",
    )
    it.policy.write_text("\n".join(lines))

    def assert_as_it_was():
        assert not own_namespaces() and not (it.state / "run").exists()
        assert not programs_from(it.state)
        assert "UP" in namespaces.interfaces(box.namespace)["uplink"]["flags"]

    with inside(box):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="controller stopped"):
            # The controller is the last thing to start.
            patch.setattr("vigil.control.staging.module_command", lambda _: ["false"])
            it.up()
        assert_as_it_was()
        try:
            it.up()
            assert "uplink" not in namespaces.interfaces(None)
            it.wan = far
            it.tap()
            assert it.through(1) == "abcd"
            with pytest.raises(InputError, match="exists already"):
                chain(
                    "up",
                    example("office", it.state.parent, chain=NAME),
                    "--state",
                    it.state.with_name("x"),
                )
            shutil.copytree(
                it.state, copy := it.state.with_name("copy"), ignore=lambda *_: ["controller.sock"]
            )
            chain("down", "--state", copy)  # which owns none of it
            assert it.through(2) == "abcd"
        finally:
            it.command("down")
        assert_as_it_was()
        box.address("uplink", "192.0.2.1/24")
        it.policy.write_text("\n".join(lines))
        with pytest.raises(InputError, match="uplink is in use"):
            it.up()


def test_not_being_root_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    for words in (("up", example("office", tmp_path)), ("down",)):
        with pytest.raises(InputError, match="needs root"):
            chain(*words, "--state", tmp_path / "state")
    assert not (tmp_path / "state").exists()


@slow
def test_a_million_honest_packets_across_rotations(made):
    it = made("office", "probe every 1s", "rotate every 10s", sample="0.01% of packets")
    it.up()
    it.tap()
    count, window = 1_000_000, 256  # so that no ring overflows
    heads = [outbound(flow, b"")[:-8] for flow in range(1, 101)]
    for number in range(count + window):
        if number < count:
            it.entrance.send(heads[number % 100] + number.to_bytes(8))
        if number >= window:
            assert it.exit.receive()[-8:] == (number - window).to_bytes(8)
        if number == count // 2:
            requests.ask(deployment.socket_path(it.state), "rotate")
    it.command("down")
    assert len(logged(it.state, events.KeyRotated)) >= 2 and samples(it.state)
    assert not violations(it.state) and not missing(it.state) and not alerts(it.state)
