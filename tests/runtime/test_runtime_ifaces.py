"""Live runs on Linux interfaces. Two hosts and the NF each have a network namespace."""

import os
import signal
import socket

import pytest
from kit import VIGIL
from nf_kit import PATIENCE, execute, running, wait_until
from runtime_kit import frame

IFACES = ("--iface", "left", "--iface", "right")


@pytest.fixture
def hosts(network):
    """Two hosts, each wired by its eth0 to the interface of its name on the NF's host."""
    left, box, right = map(network.host, ("left", "box", "right"))
    for number, host in enumerate((left, right), 1):
        network.wire(box, host.name, host, "eth0", mtu=9500, offloads=True)
        host.address("eth0", f"192.0.2.{number}/24")
    return left, box, right


def test_two_hosts_ping_each_other_through_the_bridge(hosts):
    left, box, right = hosts
    with running(*box.inside, VIGIL, "run", "bridge", *IFACES) as nf:
        for host, peer in ((left, "192.0.2.2"), (right, "192.0.2.1")):
            for size in (56, 9000):
                report = host.run(f"ping -c 1 -W {PATIENCE} -s {size} {peer}")
                assert " 1 received" in report
        done = nf.stop()
    assert done.status == 0
    assert done.port(0)["received"] == done.port(1)["sent"] >= 5
    assert done.counters()["counter flooded"] >= 1
    assert done.stderr == "bridge is running: port 0 is left, port 1 is right. Ctrl-C stops it.\n"


def test_fragments_pass_as_fragments(hosts, nop):
    left, box, right = hosts
    for host, name in ((left, "eth0"), (right, "eth0"), (box, "left"), (box, "right")):
        host.run(f"ip link set dev {name} mtu 1500")
    with running(*box.inside, nop, *IFACES):
        assert " 1 received" in left.run(f"ping -c 1 -W {PATIENCE} -s 20000 192.0.2.2")


def test_tags_and_lengths_pass_unchanged_as_the_ring_wraps(hosts, nop):
    left, box, right = hosts
    plain = frame("x")
    tags = ["", "8100a005", "81000000", "88a8f00a", "88a8000a81000014", "8100000a81000014"]
    frames = [plain[:12] + bytes.fromhex(tag) + plain[12:] for tag in tags]
    frames += [frame("x", 0, length) for length in (14, 59, 1514, 9216)]
    near, far = left.capture(), right.capture()
    with running(*box.inside, nop, *IFACES) as nf:
        near.send(frame("x", 0, 9217))
        for _ in range(400):  # a ring holds 3276
            for data in frames:
                near.send(data)
            assert [far.receive() for _ in frames] == frames
        done = nf.stop(signal.SIGTERM)
    assert done.port(0) == {"received": 4001, "sent": 0, "unsent": 0, "missed": 0}
    assert done.port(1) == {"received": 0, "sent": 4000, "unsent": 0, "missed": 0}
    assert done.counters() == {"skipped, over 9216 bytes": 1}


def test_what_the_nfs_own_host_sends_is_not_input(hosts, nop):
    left, box, right = hosts
    near, far, own = left.capture(), right.capture(), box.capture("left")
    with running(*box.inside, nop, *IFACES) as nf:
        own.send(frame("o"))
        near.send(frame("x"))
        assert far.receive() == frame("x")
        assert nf.stop().port(0)["received"] == 1


def test_frames_over_the_mtu_are_unsent_until_it_is_raised(hosts, nop):
    left, box, right = hosts
    box.run("ip link set dev right mtu 1500")
    near, far = left.capture(), right.capture()
    with running(*box.inside, nop, *IFACES) as nf:
        near.send(frame("x", 0, 1515))
        near.send(frame("x", 0, 1514))
        assert far.receive() == frame("x", 0, 1514)
        box.run("ip link set dev right mtu 2000")
        near.send(frame("x", 0, 1515))
        assert far.receive() == frame("x", 0, 1515)
        done = nf.stop()
    assert done.port(1) == {"received": 0, "sent": 2, "unsent": 1, "missed": 0}
    assert "exceeds the MTU of right" in done.stderr


def test_frames_that_overflow_the_ring_are_missed(hosts, nop):
    left, box, _ = hosts
    near = left.capture()
    with running(*box.inside, nop, *IFACES) as nf:
        nf.process.send_signal(signal.SIGSTOP)
        os.waitpid(nf.process.pid, os.WUNTRACED)
        for _ in range(5000):
            near.send(frame("x"))
        nf.process.send_signal(signal.SIGCONT)
        assert nf.stop().port(0)["missed"] > 0


def test_checksum_offload_is_warned_of_and_its_remedy_works(hosts, nop):
    left, box, right = hosts
    sender, listener = (host.socket(socket.AF_INET, socket.SOCK_DGRAM) for host in (left, right))
    listener.bind(("192.0.2.2", 9))
    with running(*box.inside, nop, *IFACES) as nf:
        sender.sendto(b"unfinished", ("192.0.2.2", 9))
        wait_until(lambda: "ethtool -K NAME tx off" in nf.errors.read_text())
        left.run("ethtool -K eth0 tx off")
        sender.sendto(b"finished", ("192.0.2.2", 9))
        assert listener.recv(100) == b"finished"


def test_forwarding_outlives_a_link_that_goes_down(hosts, nop):
    left, box, _ = hosts
    with running(*box.inside, nop, *IFACES) as nf:
        box.run("ip link set dev right down")
        wait_until(lambda: "right: Network is down" in nf.errors.read_text())
        box.run("ip link set dev right up")
        left.run(f"ping -c 1 -i 0.2 -w {PATIENCE} 192.0.2.2")
        assert nf.stop().status == 0


def test_interfaces_are_promiscuous_only_while_it_runs(hosts, nop):
    _, box, _ = hosts
    box.run("ip link set dev right promisc on")
    with running(*box.inside, nop, *IFACES) as nf:
        assert "promiscuity 1" in box.run("ip -d link show dev left")
        nf.stop(signal.SIGKILL)
    wait_until(lambda: "promiscuity 0" in box.run("ip -d link show dev left"))
    assert "PROMISC" in box.run("ip link show dev right")


def test_interfaces_that_cannot_be_used(hosts, nop):
    _, box, _ = hosts

    def attempt(*arguments):
        return execute(*box.inside, nop, *arguments)

    attempt("--iface", "left", "--iface", "left").assert_refused("given twice")
    attempt("--iface", "lo").assert_refused("not an Ethernet interface")
    attempt(*IFACES, "--set", "PORTS=3").assert_refused("PORTS=3 conflicts")
    box.run("ip link set dev right down")
    attempt(*IFACES).assert_refused("ip link set right up")
