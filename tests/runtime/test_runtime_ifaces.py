"""Live runs on Linux interfaces. Two hosts and the NF each have a network namespace."""

import ctypes
import os
import signal
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from runtime_kit import PATIENCE, VIGIL, execute, frame, running, wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root")

IFACES = ("--iface", "left", "--iface", "right")
SOL_PACKET, PACKET_AUXDATA, ETH_P_ALL, VLAN_VALID = 263, 8, 3, 0x10


class Network:
    """The hosts `left` and `right`, each wired by its eth0 to the NF's interface of that name."""

    def __init__(self):
        self.names = {role: f"vigil-{os.getpid()}-{role}" for role in ("left", "nf", "right")}
        self.sockets = []

    def inside(self, role):
        return "ip", "netns", "exec", self.names[role]

    def run(self, role, command):
        done = execute(*self.inside(role), *command.split())
        assert done.status == 0, done.stdout + done.stderr
        return done.stdout

    def call(self, role, function):
        """Runs a function in a namespace. A socket stays in the one where it was made."""

        def enter():
            with Path("/run/netns", self.names[role]).open() as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
            return function()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter).result()

    def wire(self):
        for role in self.names:  # or the hosts would chatter
            switch = Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")
            self.call(role, lambda switch=switch: switch.exists() and switch.write_text("1"))
        for number, host in enumerate(("left", "right"), 1):
            peer = f"peer name eth0 mtu 9500 netns {self.names[host]}"
            self.run("nf", f"ip link add name {host} mtu 9500 up type veth {peer}")
            self.run(host, f"ip address add 192.0.2.{number}/24 dev eth0")
            self.run(host, "ip link set eth0 up")
        for role, name in (("left", "eth0"), ("right", "eth0"), ("nf", "left"), ("nf", "right")):
            wait_until(lambda r=role, n=name: "state UP" in self.run(r, f"ip link show dev {n}"))

    def socket(self, role, *arguments):
        made = self.call(role, lambda: socket.socket(*arguments))
        made.settimeout(PATIENCE)
        self.sockets.append(made)
        return made

    def tap(self, role, name="eth0"):
        made = self.socket(role, socket.AF_PACKET, socket.SOCK_RAW)
        made.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
        made.bind((name, ETH_P_ALL))
        return made


def receive(tap):
    """The next frame, with the VLAN tag that the kernel took off."""
    data, ((_, _, extra),), _, _ = tap.recvmsg(65536, 64)
    status, _, _, _, _, tag, tag_type = struct.unpack("IIIHHHH", extra)
    return (
        data[:12] + struct.pack(">HH", tag_type, tag) + data[12:] if status & VLAN_VALID else data
    )


@pytest.fixture
def network():
    made = Network()
    try:
        for name in made.names.values():
            done = execute("ip", "netns", "add", name)
            if done.status != 0:
                pytest.skip(f"cannot make a network namespace: {done.stderr}")
        made.wire()
        yield made
    finally:
        for each in made.sockets:
            each.close()
        for name in made.names.values():
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_two_hosts_ping_each_other_through_the_bridge(network):
    with running(*network.inside("nf"), VIGIL, "run", "bridge", *IFACES) as nf:
        for host, peer in (("left", "192.0.2.2"), ("right", "192.0.2.1")):
            for size in (56, 9000):
                report = network.run(host, f"ping -c 1 -W {PATIENCE} -s {size} {peer}")
                assert " 1 received" in report
        done = nf.stop()
    assert done.status == 0
    assert done.port(0)["received"] == done.port(1)["sent"] >= 5
    assert done.counters()["counter flooded"] >= 1
    assert done.stderr == "bridge is running: port 0 is left, port 1 is right. Ctrl-C stops it.\n"


def test_fragments_pass_as_fragments(network, nop):
    for role, name in (("left", "eth0"), ("right", "eth0"), ("nf", "left"), ("nf", "right")):
        network.run(role, f"ip link set dev {name} mtu 1500")
    with running(*network.inside("nf"), nop, *IFACES):
        assert " 1 received" in network.run("left", f"ping -c 1 -W {PATIENCE} -s 20000 192.0.2.2")


def test_tags_and_lengths_pass_unchanged_as_the_ring_wraps(network, nop):
    plain = frame("x")
    tags = ["", "8100a005", "81000000", "88a8f00a", "88a8000a81000014", "8100000a81000014"]
    frames = [plain[:12] + bytes.fromhex(tag) + plain[12:] for tag in tags]
    frames += [frame("x", 0, length) for length in (14, 59, 1514, 9216)]
    left, right = network.tap("left"), network.tap("right")
    with running(*network.inside("nf"), nop, *IFACES) as nf:
        left.send(frame("x", 0, 9217))
        for _ in range(200):
            for data in frames:
                left.send(data)
            assert [receive(right) for _ in frames] == frames
        done = nf.stop(signal.SIGTERM)
    assert done.port(0) == {"received": 2001, "sent": 0, "unsent": 0, "missed": 0}
    assert done.port(1) == {"received": 0, "sent": 2000, "unsent": 0, "missed": 0}
    assert done.counters() == {"skipped, over 9216 bytes": 1}


def test_what_the_nfs_own_host_sends_is_not_input(network, nop):
    left, right, own = network.tap("left"), network.tap("right"), network.tap("nf", "left")
    with running(*network.inside("nf"), nop, *IFACES) as nf:
        own.send(frame("o"))
        left.send(frame("x"))
        assert receive(right) == frame("x")
        assert nf.stop().port(0)["received"] == 1


def test_frames_over_the_mtu_are_unsent_until_it_is_raised(network, nop):
    network.run("nf", "ip link set dev right mtu 1500")
    left, right = network.tap("left"), network.tap("right")
    with running(*network.inside("nf"), nop, *IFACES) as nf:
        left.send(frame("x", 0, 1515))
        left.send(frame("x", 0, 1514))
        assert receive(right) == frame("x", 0, 1514)
        network.run("nf", "ip link set dev right mtu 2000")
        left.send(frame("x", 0, 1515))
        assert receive(right) == frame("x", 0, 1515)
        done = nf.stop()
    assert done.port(1) == {"received": 0, "sent": 2, "unsent": 1, "missed": 0}
    assert "exceeds the MTU of right" in done.stderr


def test_frames_that_overflow_the_ring_are_missed(network, nop):
    left = network.tap("left")
    with running(*network.inside("nf"), nop, *IFACES) as nf:
        nf.process.send_signal(signal.SIGSTOP)
        os.waitpid(nf.process.pid, os.WUNTRACED)
        for _ in range(2000):
            left.send(frame("x"))
        nf.process.send_signal(signal.SIGCONT)
        assert nf.stop().port(0)["missed"] > 0


def test_checksum_offload_is_warned_of_and_its_remedy_works(network, nop):
    sender, listener = (network.socket(h, socket.AF_INET, socket.SOCK_DGRAM) for h in IFACES[1::2])
    listener.bind(("192.0.2.2", 9))
    with running(*network.inside("nf"), nop, *IFACES) as nf:
        sender.sendto(b"unfinished", ("192.0.2.2", 9))
        wait_until(lambda: "ethtool -K NAME tx off" in nf.errors.read_text())
        network.run("left", "ethtool -K eth0 tx off")
        sender.sendto(b"finished", ("192.0.2.2", 9))
        assert listener.recv(100) == b"finished"


def test_forwarding_outlives_a_link_that_goes_down(network, nop):
    with running(*network.inside("nf"), nop, *IFACES) as nf:
        network.run("nf", "ip link set dev right down")
        wait_until(lambda: "right: Network is down" in nf.errors.read_text())
        network.run("nf", "ip link set dev right up")
        network.run("left", f"ping -c 1 -i 0.2 -w {PATIENCE} 192.0.2.2")
        assert nf.stop().status == 0


def test_interfaces_are_promiscuous_only_while_it_runs(network, nop):
    network.run("nf", "ip link set dev right promisc on")
    with running(*network.inside("nf"), nop, *IFACES) as nf:
        assert "promiscuity 1" in network.run("nf", "ip -d link show dev left")
        nf.stop(signal.SIGKILL)
    wait_until(lambda: "promiscuity 0" in network.run("nf", "ip -d link show dev left"))
    assert "PROMISC" in network.run("nf", "ip link show dev right")


def test_interfaces_that_cannot_be_used(network, nop):
    def attempt(*arguments):
        return execute(*network.inside("nf"), nop, *arguments)

    attempt("--iface", "left", "--iface", "left").assert_refused("given twice")
    attempt("--iface", "lo").assert_refused("not an Ethernet interface")
    attempt(*IFACES, "--set", "PORTS=3").assert_refused("PORTS=3 conflicts")
    network.run("nf", "ip link set dev right down")
    attempt(*IFACES).assert_refused("ip link set right up")
