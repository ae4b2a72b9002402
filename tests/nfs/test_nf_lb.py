"""The load balancer, in replays and between Linux hosts."""

import socket
import threading
from collections import Counter
from fractions import Fraction

import pytest
from network import big_file
from nf_kit import arp, assert_checksums, replay, wait_until
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption, fragment
from scapy.layers.l2 import Dot1Q, Ether

VIP, HEARTBEAT_IP, CLIENT = "203.0.113.1", "203.0.113.2", "198.51.100.7"
LB_MAC, UPSTREAM, EVERYONE = "02:00:00:00:4c:42", "02:00:00:00:02:00", "ff:ff:ff:ff:ff:ff"
BACKENDS = [f"02:00:00:00:01:{number:02x}" for number in range(65)]
A, B, C, D = BACKENDS[:4]
LINK = Ether(src=UPSTREAM, dst=LB_MAC)
NANOSECOND = Fraction(1, 10**9)
SENT = []


def heartbeat(backend, payload=None, **fields):
    ip = IP(src="203.0.113.10", dst=HEARTBEAT_IP, **fields)
    return Ether(src=backend, dst=LB_MAC) / ip / (payload or UDP(sport=4000, dport=7470))


def request(number=0, transport=TCP, data=b"some data", **fields):
    header = transport(sport=20000 + number, dport=9000)
    return LINK / IP(src=CLIENT, dst=VIP, **fields) / header / data


def error_about(number):
    reply = IP(src=VIP, dst=CLIENT) / TCP(sport=9000, dport=20000 + number)
    return LINK / IP(src="192.0.2.77", dst=VIP) / ICMP(type=3, code=4) / bytes(reply)[:28]


FLOWS = [bytes(request(number, (TCP, UDP)[number % 2])) for number in range(600)]


def beats(at, backends):
    return [(at, 0, heartbeat(backend)) for backend in backends]


def asks(at, frames=FLOWS):
    return [(at, 1, frame) for frame in frames]


def run(*parts, **settings):
    done = replay("lb", [step for part in parts for step in part], **settings)
    SENT.extend(data for data in done.sent(0) + done.sent(1) if data[12:14] == b"\x08\x00")
    return done


def chosen(done, at, frames=FLOWS):
    """Each frame's backend. All must have gone inward, with nothing else changed."""
    outputs = done.at(at)
    assert [(port, data[6:]) for port, data in outputs] == [(0, bytes(f)[6:]) for f in frames]
    return [data[:6].hex(":") for _, data in outputs]


@pytest.fixture(scope="module", autouse=True)
def _tshark_checks_all_that_was_sent():
    yield
    if SENT:
        assert_checksums(SENT, reassemble=False)


def test_flows_are_shared_evenly():
    shares = Counter(chosen(run(beats(0, [A, B, C]), asks(1)), 1))
    assert set(shares) == {A, B, C} and all(160 < share < 240 for share in shares.values())


def test_the_table_depends_on_neither_the_order_of_backends_nor_their_history():
    usual = chosen(run(beats(0, [A, B, C, D]), asks(1)), 1)
    assert chosen(run(beats(0, [C, A, D, B]), asks(1)), 1) == usual
    churn = beats(0, BACKENDS[9:20]), beats(2, [D, B]), beats(4, [B, C, D]), beats(5, [A])
    assert chosen(run(*churn, asks(6)), 6) == usual


def test_a_flow_stays_when_a_backend_joins_until_it_has_been_idle():
    traffic = beats(0, [A, B]), asks(1), beats(2, [C]), asks(3), asks(13), asks(23 + NANOSECOND)
    done = run(*traffic, BACKEND_TIMEOUT="1m", FLOW_TIMEOUT="10s")
    assert chosen(done, 1) == chosen(done, 3) == chosen(done, 13)
    assert set(chosen(done, 23 + NANOSECOND)) == {A, B, C}


def test_flows_leave_a_backend_as_it_dies_and_do_not_come_back():
    late = 3 + NANOSECOND
    life = beats(0, [A, B, C]), asks(1), beats(2, [A, B]), asks(3), asks(late)
    done = run(*life, beats(4, [A, B, C]), asks(5))
    before, after = chosen(done, 1), chosen(done, late)
    assert chosen(done, 3) == before and chosen(done, 5) == after
    assert all(new == old for old, new in zip(before, after, strict=True) if old != C)
    moved = Counter(new for old, new in zip(before, after, strict=True) if old == C)
    assert set(moved) == {A, B} and min(moved.values()) > 60


def test_with_no_tracking_few_flows_move_when_another_backend_dies():
    ten = BACKENDS[:10]
    done = run(beats(0, ten), asks(1), beats(2, ten[1:]), asks(4), CAPACITY=0)
    pairs = list(zip(chosen(done, 1), chosen(done, 4), strict=True))
    assert all(new != A for _, new in pairs)
    assert sum(old not in (A, new) for old, new in pairs) < 12


def test_requests_are_dropped_only_while_no_backend_is_alive():
    one = FLOWS[:1]
    done = run(asks(0, one), beats(1, [A]), asks(1, one), asks(4, one), asks(5, one))
    assert chosen(done, 1, one) == chosen(done, 4, one) == [A]
    assert done.counts()["no_backend"] == 2 and len(done.sent(0)) == 2


def test_a_full_table_still_serves_new_flows_and_keeps_the_old():
    done = run(beats(0, [A]), asks(1), beats(2, [B]), asks(3), CAPACITY=100, BACKEND_TIMEOUT="1m")
    assert set(chosen(done, 3)[:100]) == {A} and set(chosen(done, 3)[100:]) == {A, B}
    assert done.counts()["flows_full"] == 1000


def test_the_65th_backend_is_refused():
    done = run(beats(0, BACKENDS), asks(1))
    assert done.counts()["backends_full"] == 1
    assert BACKENDS[64] not in chosen(done, 1)


def test_only_a_sound_heartbeat_from_inside_counts():
    wrong = [heartbeat(sender) for sender in (EVERYONE, "00:00:00:00:00:00")]
    wrong += [heartbeat(A, UDP(dport=7471)), heartbeat(A, TCP(dport=7470))]
    wrong += [heartbeat(A, flags="MF"), heartbeat(A, frag=1)]
    done = run([(0, 0, frame) for frame in wrong], asks(0, [heartbeat(A)]), asks(1, FLOWS[:1]))
    assert done.counts() == {"bad_heartbeat": 7, "no_backend": 1}
    assert done.sent(0) == done.sent(1) == []


def test_errors_follow_their_flow_and_do_not_keep_it():
    flows, errors = FLOWS[:40:2], [error_about(number) for number in range(0, 40, 2)]
    traffic = beats(0, [A]), asks(1, flows), beats(2, [B]), asks(5, errors), asks(7, flows)
    done = run(*traffic, BACKEND_TIMEOUT="1m", FLOW_TIMEOUT="5s")
    assert set(chosen(done, 5, errors)) == {A} and set(chosen(done, 7, flows)) == {A, B}


def test_later_fragments_follow_the_first_for_a_while():
    whole = [request(number, UDP, bytes(40), id=number) for number in range(20)]
    firsts, seconds, thirds = zip(*(fragment(frame, 16) for frame in whole), strict=True)
    traffic = asks(1, seconds), asks(2, firsts), asks(3, whole), asks(4, seconds), asks(5, thirds)
    done = run(beats(0, [A, B, C]), *traffic, BACKEND_TIMEOUT="1m")
    assert chosen(done, 2, firsts) == chosen(done, 3, whole) == chosen(done, 4, seconds)
    assert set(chosen(done, 4, seconds)) == {A, B, C}
    assert done.at(1) == done.at(5) == [] and done.counts()["stray_fragment"] == 40


def test_options_padding_and_no_checksum_make_no_difference_to_a_flow():
    bare = request(0, UDP)
    bare[UDP].chksum = 0
    frames = [request(0, UDP), bare, request(0, UDP, options=[IPOption(b"\x94\x04\x00\x00")])]
    frames += [bytes(frames[0]) + b"padding", request(0, UDP, bytes(9000))]
    assert len(set(chosen(run(beats(0, BACKENDS[:64]), asks(1, frames)), 1, frames))) == 1


def test_what_is_dropped_is_counted_by_reason():
    ip = IP(src=CLIENT, dst=VIP)
    frames = [LINK / Dot1Q(vlan=5) / request()[IP], bytes(request())[:-1]]
    frames += [LINK / ip / ICMP(type=13), LINK / ip / TCP(dataofs=15), request(proto=47)]
    done = run(beats(0, [A]), asks(1, frames), [(1, 2, request())], PORTS=3)
    assert done.at(1) == []
    reasons = {"tagged": 1, "truncated": 1, "unsupported": 3, "unused_port": 1}
    assert done.counts() == {"heartbeats": 1, "rebuilds": 1, **reasons}


def test_it_answers_arp_for_its_addresses_and_all_else_crosses():
    own = list(enumerate((HEARTBEAT_IP, VIP)))
    others = [LINK / IP(src=VIP, dst=CLIENT) / TCP(), Ether(src=A, dst=B, type=0x88B5) / b"data"]
    others = [*map(bytes, others), arp(1, A, "203.0.113.10", CLIENT)]
    done = run(
        [(0, side, arp(1, A, CLIENT, ip)) for side, ip in own],
        [(1 + side, side, frame) for side in (0, 1) for frame in others],
    )
    assert done.at(0) == [(side, arp(2, LB_MAC, ip, CLIENT, A)) for side, ip in own]
    for side in (0, 1):
        assert done.at(1 + side) == [(1 - side, frame) for frame in others]


def test_a_group_address_is_refused_as_its_own():
    replay("lb", beats(0, [A]), MAC=EVERYONE).assert_refused("nf_init")


def start_beating(network, host):
    """Sends heartbeats until the event that it returns is set, or the test ends."""
    sender, stop = host.socket(socket.AF_INET, socket.SOCK_DGRAM), threading.Event()

    def beat():
        while not stop.wait(0.1):
            sender.sendto(b"\n", (HEARTBEAT_IP, 7470))

    thread = threading.Thread(target=beat)
    thread.start()
    network.callback(thread.join)
    network.callback(stop.set)
    return stop


def test_it_survives_a_backends_death_between_linux_hosts(network):
    client, box, switch = map(network.host, ("client", "box", "switch"))
    backends = {name: network.host(name) for name in ("one", "two")}
    network.wire(client, "eth0", box, "outside")
    network.wire(box, "inside", switch, "box")
    client.address("eth0", "203.0.113.100/24")
    for number, (name, host) in enumerate(backends.items(), 10):
        network.wire(host, "eth0", switch, name)
        host.sysctl("ipv4/conf/all/arp_ignore", 1)
        host.sysctl("ipv4/conf/all/arp_announce", 2)
        host.address("eth0", f"203.0.113.{number}/24")
        host.address("lo", f"{VIP}/32")
        host.serve_http()
    switch.bridge("box", *backends)
    taps = [host.capture() for host in (client, *backends.values())]
    nf = box.start_nf("lb", "inside", "outside")
    hearts = {name: start_beating(network, host) for name, host in backends.items()}
    assert client.ping(VIP)

    def ask(connection):
        connection.sendall(b"GET / HTTP/1.1\r\nHost: vip\r\n\r\n")
        page = b""
        while not page.endswith(b" 203.0.113.100"):
            more = connection.recv(999)
            assert more
            page += more
        return page.split()[-2].decode()

    def connect():
        connection = client.socket()
        connection.connect((VIP, 80))
        return connection

    held = {}

    def both_have_served():
        connection = connect()
        held[ask(connection)] = connection
        return len(held) == 2

    wait_until(both_have_served)
    hearts["one"].set()
    switch.run("ip link set dev one down")

    # The dead backend's connection moves to the other, which does not know it.
    with pytest.raises(ConnectionResetError):
        ask(held["one"])
    assert ask(held["two"]) == "two"
    assert {ask(connect()) for _ in range(20)} == {"two"}
    assert client.curl(f"http://{VIP}/big") == big_file()
    assert nf.stop().counts()["rebuilds"] >= 2
    assert assert_checksums([frame for tap in taps for frame in tap.frames()])["tcp"] > 6000
