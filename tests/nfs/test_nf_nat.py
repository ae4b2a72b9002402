"""The NAT, in replays. Scapy builds each expected frame afresh."""

import random
import re
from fractions import Fraction

import pytest
from forked import verify
from kit import ROOT, counterexample
from nat_kit import ALICE, BOB, EXT_IP, SERVER, assert_checksums
from nf_kit import arp, replay
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption, IPOption_LSRR, fragment
from scapy.layers.l2 import Dot1AD, Dot1Q, Ether

NAT_MAC, EVERYONE = "02:00:00:00:4e:41", "ff:ff:ff:ff:ff:ff"
ROUTER, STRANGER = "192.0.2.77", ("198.51.100.8", 9001)
FIRST, SECOND = (EXT_IP, 1024), (EXT_IP, 1025)  # an empty table gives its ports out in order
MACS = {ALICE[0]: "02:00:00:00:01:0a", BOB[0]: "02:00:00:00:01:0b"}
UPSTREAM = "02:00:00:00:01:0c"
NANOSECOND = Fraction(1, 10**9)
TWO_HOURS_FOUR = 2 * 3600 + 4 * 60
SENT = []


def tcp(src, dst, bits="A", data=b"some data", **fields):
    segment = TCP(sport=src[1], dport=dst[1], flags=bits, seq=7, options=[("MSS", 1400)])
    return IP(src=src[0], dst=dst[0], **fields) / segment / data


def udp(src, dst, data=b"some data", checksum=None, **fields):
    header = UDP(sport=src[1], dport=dst[1], chksum=checksum)
    return IP(src=src[0], dst=dst[0], **fields) / header / data


def echo(src, dst, data=b"some data", **fields):
    """A request to a far host, or a reply from one. The near end's port is the identifier."""
    is_reply = src in (SERVER, STRANGER)
    header = ICMP(type=0, id=dst[1]) if is_reply else ICMP(type=8, id=src[1])
    return IP(src=src[0], dst=dst[0], **fields) / header / data


def error(src, cause, length=None, kind=(3, 4), **fields):
    header = ICMP(type=kind[0], code=kind[1], **({"nexthopmtu": 1400} if kind == (3, 4) else {}))
    return IP(**{"src": src, "dst": cause.src, **fields}) / header / bytes(cause)[:length]


def arriving(packet, to=UPSTREAM):
    return bytes(Ether(src=MACS.get(packet.src, UPSTREAM), dst=to) / packet)


def forwarded(packet, padding=b""):
    packet = packet.copy()
    packet.ttl -= 1
    frame = bytes(Ether(src=NAT_MAC, dst=MACS.get(packet.dst, UPSTREAM)) / packet)
    return [(0 if packet.dst in MACS else 1, frame + padding)]


def run(traffic, *, sound=True, **settings):
    """Replays (seconds, packet), from the side of its source, or (seconds, port, frame)."""
    steps = [
        step if len(step) == 3 else (step[0], 0 if step[1].src in MACS else 1, arriving(step[1]))
        for step in traffic
    ]
    done = replay("nat", steps, **settings)
    if sound:
        SENT.extend(data for data in done.sent(0) + done.sent(1) if data[12:14] == b"\x08\x00")
    return done


def check(*steps, **settings):
    """Each step is a packet and what it becomes, or None if it is dropped. Gives the counters."""
    done = run([(at, packet) for at, (packet, _) in enumerate(steps)], **settings)
    for at, (_, becomes) in enumerate(steps):
        assert done.at(at) == (forwarded(becomes) if becomes else []), f"step {at}"
    return done.counts()


@pytest.fixture(scope="module", autouse=True)
def _tshark_checks_all_that_was_sent():
    yield
    if SENT:
        assert_checksums(SENT)


each_protocol = pytest.mark.parametrize("make", [tcp, udp, echo])


@each_protocol
def test_mapping_and_filtering_do_not_depend_on_the_far_end(make):
    assert check(
        (make(SERVER, FIRST), None),
        (make(ALICE, SERVER), make(FIRST, SERVER)),
        (make(STRANGER, FIRST), make(STRANGER, ALICE)),
        (make(BOB, SERVER), make(SECOND, SERVER)),
        (make(ALICE, STRANGER), make(FIRST, STRANGER)),
        (make(SERVER, FIRST), make(SERVER, ALICE)),
        (make(SERVER, SECOND), make(SERVER, BOB)),
        (make(SERVER, (EXT_IP, 1026)), None),
        (make(SERVER, (EXT_IP, 1023)), None),
        (make(SERVER, ("203.0.113.2", 1024)), None),
        (make(SERVER, ALICE), None),
    ) == {"no_mapping": 3, "bad_address": 2}


def test_a_mapping_is_for_one_protocol():
    check(
        (udp(ALICE, SERVER), udp(FIRST, SERVER)),
        (tcp(SERVER, FIRST), None),
        (echo(SERVER, FIRST), None),
        (tcp(ALICE, SERVER), tcp(SECOND, SERVER)),
    )


def test_many_flows_get_distinct_ports_and_their_own_replies():
    chance, ports = random.Random(3022), range(65500, 65536)
    flows = [(make, (host, chance.randrange(65536))) for make in (tcp, udp, echo) for host in MACS]
    flows = [(make, (host, number ^ n)) for make, (host, number) in flows for n in range(6)]
    steps = []
    for (make, inside), number in zip(flows, ports, strict=True):
        data, outside = chance.randbytes(chance.randrange(1400)), (EXT_IP, number)
        steps.insert(len(steps) // 2, [make(inside, SERVER), make(outside, SERVER)])
        steps.append([make(SERVER, outside, data=data), make(SERVER, inside, data=data)])
    one_more = (udp((ALICE[0], 1), SERVER), None)
    assert check(*steps, one_more, FIRST_PORT=ports[0], ICMP_TIMEOUT="1h") == {"table_full": 1}


@pytest.mark.parametrize("make", [tcp, udp])
def test_hairpinning(make):
    assert check(
        (make(ALICE, (EXT_IP, 2000)), None),
        (make(BOB, SERVER), make(FIRST, SERVER)),
        (make(ALICE, FIRST), make(SECOND, BOB)),
        (make(BOB, SECOND), make(FIRST, ALICE)),
        (make(BOB, FIRST), make(FIRST, BOB)),
        (error(BOB[0], make(SECOND, BOB)), error(EXT_IP, make(ALICE, FIRST))),
    ) == {"no_mapping": 1}


@each_protocol
def test_errors_are_translated_both_ways_with_what_they_quote(make):
    steps = [(make(ALICE, SERVER), make(FIRST, SERVER))]
    for kind in ((3, 4), (3, 3), (11, 0), (12, 0)):
        # Quotes that end before a TCP checksum, after it, and with the packet.
        for length, options in ((28, []), (38, []), (None, []), (None, [IPOption(b"\x01" * 4)])):
            sent, original = (make(src, SERVER, options=options) for src in (FIRST, ALICE))
            got, meant = (make(SERVER, dst, options=options) for dst in (ALICE, FIRST))
            steps += [
                (error(ROUTER, sent, length, kind), error(ROUTER, original, length, kind)),
                (error(BOB[0], got, length, kind), error(EXT_IP, meant, length, kind)),
            ]
    assert check(*steps) == {}


def test_errors_that_are_not_believed():
    sent, spoilt = udp(FIRST, SERVER), error(ROUTER, udp(FIRST, SERVER))
    spoilt[ICMP].chksum = 1
    refused = [
        spoilt,
        error(ROUTER, udp(FIRST, SERVER, chksum=1)),
        error(ROUTER, udp(SECOND, SERVER)),
        error(ROUTER, tcp(FIRST, SERVER)),
        error(BOB[0], udp(SERVER, BOB)),
        error(ROUTER, udp((ROUTER, 1024), SERVER), dst=EXT_IP),
        error(ROUTER, sent, ttl=1),
        error(ROUTER, sent, 27),
        error(ROUTER, udp(FIRST, SERVER, frag=1)),
        error(ROUTER, sent, kind=(5, 1)),
        error(ROUTER, error(EXT_IP, udp(SERVER, FIRST))),
    ]
    counts = check((udp(ALICE, SERVER), sent), *((packet, None) for packet in refused))
    reasons = {"malformed": 2, "no_mapping": 3, "bad_address": 1, "ttl_exceeded": 1}
    assert counts == {**reasons, "unsupported": 4}


def summing_to_zero(make, src, dst):
    """Data with which the packet's checksum works out as 0."""
    return IP(bytes(make(src, dst, data=bytes(2)))).payload.chksum.to_bytes(2)


def test_udp_checksums_of_zero_and_all_ones():
    outward, inward = summing_to_zero(udp, FIRST, SERVER), summing_to_zero(udp, SERVER, ALICE)
    given = summing_to_zero(udp, ALICE, SERVER)
    check(
        (udp(ALICE, SERVER, checksum=0), udp(FIRST, SERVER, checksum=0)),
        (udp(SERVER, FIRST, checksum=0), udp(SERVER, ALICE, checksum=0)),
        (udp(ALICE, SERVER, outward), udp(FIRST, SERVER, outward, checksum=0xFFFF)),
        (udp(SERVER, FIRST, inward), udp(SERVER, ALICE, inward, checksum=0xFFFF)),
        (udp(ALICE, SERVER, given, checksum=0xFFFF), udp(FIRST, SERVER, given)),
        tuple(error(ROUTER, udp(src, SERVER, checksum=0)) for src in (FIRST, ALICE)),
    )


def test_a_tcp_checksum_of_zero_is_a_checksum():
    given, made = summing_to_zero(tcp, ALICE, SERVER), summing_to_zero(tcp, FIRST, SERVER)
    check(*([tcp(src, SERVER, data=data) for src in (ALICE, FIRST)] for data in (given, made)))


def test_an_echo_reply_of_zeros_keeps_a_valid_checksum():
    near = (ALICE[0], 0)
    check(
        (echo(near, SERVER, bytes(8)), echo(FIRST, SERVER, bytes(8))),
        (echo(SERVER, FIRST, bytes(8)), echo(SERVER, near, bytes(8))),
    )


@each_protocol
def test_damaged_data_still_fails_its_checksum(make):
    done = run([(0, 0, arriving(make(ALICE, SERVER))[:-1] + b"!")], sound=False)
    assert done.sent(1) == [forwarded(make(FIRST, SERVER))[0][1][:-1] + b"!"]


@each_protocol
def test_options_padding_and_jumbo_frames_pass(make):
    shapes = [
        {"options": [IPOption(b"\x94\x04\x83\x89")], "tos": 0xB9, "flags": "DF", "id": 77},
        {"options": [IPOption(b"\x07\x27\x04" + bytes(36))], "ttl": 2},
        {"data": bytes(9000)},
        {"data": b""},
    ]
    ways = [(0, (ALICE, SERVER), (FIRST, SERVER)), (1, (SERVER, FIRST), (SERVER, ALICE))]
    steps = [(p, make(*a, **shape), make(*b, **shape)) for shape in shapes for p, a, b in ways]
    steps.append((1, *(error(ROUTER, make(src, SERVER)) for src in (FIRST, ALICE))))
    done = run([(at, p, arriving(given) + b"padding") for at, (p, given, _) in enumerate(steps)])
    for at, (_, _, becomes) in enumerate(steps):
        assert done.at(at) == forwarded(becomes, b"padding"), at


def test_what_is_dropped_is_counted_by_reason_and_makes_no_mapping():
    link, good = Ether(src=MACS[BOB[0]], dst=UPSTREAM), udp(BOB, SERVER)
    ip = IP(src=BOB[0], dst=SERVER[0])
    martians = ("0.0.0.0", "127.0.0.1", "224.0.0.251", "255.255.255.255")
    dropped = {
        "vlan_tagged": [link / Dot1Q(vlan=5) / good, link / Dot1AD() / Dot1Q() / good],
        "not_ipv4": [
            Ether(src=UPSTREAM, dst=NAT_MAC, type=0x86DD) / bytes(40),
            link / udp(BOB, SERVER, ihl=4),
            bytes(link / good)[:33],
        ],
        "malformed": [
            link / udp(BOB, SERVER, chksum=1),
            bytes(link / good)[:-1],
            Ether(src=EVERYONE, dst=UPSTREAM) / good,
        ],
        "bad_options": [
            link / udp(BOB, SERVER, options=[option])
            for option in (IPOption_LSRR(routers=[ROUTER]), IPOption(b"\x94\x09\x00\x00"))
        ],
        "fragment": [link / part for part in fragment(udp(BOB, SERVER, bytes(40)), 16)],
        "unsupported": [
            link / IP(src=BOB[0], dst=SERVER[0], proto=47) / bytes(20),
            link / ip / ICMP(type=13),
            link / ip / ICMP(type=0),
            link / ip / TCP(dataofs=15),
            link / IP(src=BOB[0], dst=SERVER[0], len=20) / UDP(),  # which lies in the padding
        ],
        "bad_address": [link / udp(BOB, (address, 9)) for address in martians]
        + [link / udp((address, 9), SERVER) for address in (*martians, EXT_IP)],
    }
    frames = [frame for group in dropped.values() for frame in group]
    done = run([*((0, 0, frame) for frame in frames), (1, udp(ALICE, SERVER))], CAPACITY=1)
    assert done.counts() == {reason: len(group) for reason, group in dropped.items()}
    assert done.at(0) == []
    assert done.at(1) == forwarded(udp(FIRST, SERVER))


def test_no_fragment_gets_in_even_if_its_data_looks_like_ports():
    assert check(
        (udp(ALICE, SERVER), udp(FIRST, SERVER)),
        (udp(SERVER, FIRST, frag=1), None),
        (udp(SERVER, FIRST, flags="MF"), None),
    ) == {"fragment": 2}


@pytest.mark.parametrize("limit", [{"CAPACITY": 1}, {"LAST_PORT": 1024}])
def test_a_full_table_drops_new_flows_until_an_old_one_ends(limit):
    assert check(
        (udp(ALICE, SERVER), udp(FIRST, SERVER)),
        (udp(BOB, SERVER), None),
        (udp(ALICE, STRANGER), udp(FIRST, STRANGER)),
        (udp(BOB, FIRST), None),
        (udp(SERVER, FIRST), udp(SERVER, ALICE)),
        (tcp(BOB, SERVER, "S"), None),
        (tcp(BOB, SERVER, "S"), tcp(FIRST, SERVER, "S")),
        (udp(SERVER, FIRST), None),
        UDP_TIMEOUT="3s",
        **limit,
    ) == {"table_full": 3, "no_mapping": 1}


def assert_lasts(make, history, until, **settings):
    """After packets at 0 s, 1 s and so on, the mapping is there at `until`, and no later."""
    probe = make((ROUTER, 1), FIRST) if make is not echo else echo(STRANGER, FIRST)
    done = run([*enumerate(history), (until, probe), (until + NANOSECOND, probe)], **settings)
    assert (len(done.at(until)), len(done.at(until + NANOSECOND))) == (1, 0)


@pytest.mark.parametrize(
    ("make", "setting", "default"), [(udp, "UDP_TIMEOUT", 300), (echo, "ICMP_TIMEOUT", 60)]
)
def test_timeouts_run_from_the_last_packet_to_or_from_the_peer(make, setting, default):
    out, back = make(ALICE, SERVER), make(SERVER, FIRST)
    assert_lasts(make, [out, out], 1 + default)
    assert_lasts(make, [out, out, back], 2 + 17, **{setting: "17s"})


def test_strangers_errors_and_rejected_packets_refresh_nothing():
    idle = [
        udp(STRANGER, FIRST),
        udp((SERVER[0], 1), FIRST),
        udp(SERVER, FIRST, ttl=1),
        udp(SERVER, FIRST, chksum=1),
        udp(SERVER, ("203.0.113.2", 1024)),
        tcp(SERVER, FIRST),
        udp(ALICE, SERVER, ttl=1),
        udp(ALICE, (EXT_IP, 2000)),
        error(SERVER[0], udp(FIRST, SERVER)),
        error(ALICE[0], udp(SERVER, ALICE)),
    ]
    assert_lasts(udp, [udp(ALICE, SERVER), *idle], 300)


def segments(script):
    """Flags after > go out to the server, and after < come in. } and { are the stranger's."""
    ends = {
        ">": (ALICE, SERVER),
        "<": (SERVER, FIRST),
        "}": (ALICE, STRANGER),
        "{": (STRANGER, FIRST),
    }
    return [tcp(*ends[word[0]], word[1:]) for word in script.split()]


@pytest.mark.parametrize(
    ("script", "until"),
    [
        (">S", 240),
        (">S <SA >A", 2 + TWO_HOURS_FOUR),
        (">S <SA >A <A", 3 + TWO_HOURS_FOUR),
        (">S <S >SA <SA", 3 + TWO_HOURS_FOUR),  # simultaneous open
        (">A <A", 1 + TWO_HOURS_FOUR),  # taken up in mid-stream
        (">S <RA", 1 + 240),
        (">S <SA >FA <A", 3 + TWO_HOURS_FOUR),  # half closed
        (">S <SA <FA >A", 3 + TWO_HOURS_FOUR),
        (">S <SA >FA <FA >A", 4 + 240),
        (">S <SA >FA <FA >S <SA", 5 + TWO_HOURS_FOUR),  # the port is used again
        (">S <SA >FA <FA >S <SA >FA", 6 + TWO_HOURS_FOUR),
        (">S <SA >R", 2 + 240),
        (">S <SA <R >A", 3 + TWO_HOURS_FOUR),  # the reset was not believed
        (">S <SA {R {FA", 1 + TWO_HOURS_FOUR),
        (">S {SA", 240),
        (">S <SA {S }RA", 1 + TWO_HOURS_FOUR),
        (">S <SA }S {SA >FA <FA", 5 + TWO_HOURS_FOUR),  # another connection has the mapping too
    ],
)
def test_how_long_a_tcp_mapping_lasts(script, until):
    assert_lasts(tcp, segments(script), until)


def test_the_tcp_timeouts_can_be_set():
    settings = {"TCP_TIMEOUT": "30s", "TCP_TRANSITORY_TIMEOUT": "7s"}
    assert_lasts(tcp, segments(">S"), 7, **settings)
    assert_lasts(tcp, segments(">S <SA"), 31, **settings)


def test_time_exceeded_comes_from_the_nats_address_on_that_side():
    late = [(0, udp(ALICE, SERVER, ttl=1), "10.0.0.1"), (1, udp(SERVER, FIRST, ttl=0), EXT_IP)]
    traffic = [(0, udp(ALICE, SERVER)), *((side, packet) for side, packet, _ in late)]
    steps = [(at, side, arriving(packet, NAT_MAC)) for at, (side, packet) in enumerate(traffic)]
    done = run(steps, INT_IP="10.0.0.1")
    for at, (side, packet, source) in enumerate(late, 1):
        answer = error(source, packet, 28, (11, 0), tos=0xC0, id=0, flags="DF")
        link = Ether(src=NAT_MAC, dst=MACS.get(packet.src, UPSTREAM))
        assert done.at(at) == [(side, bytes(link / answer))]


def test_its_own_errors_are_limited_in_rate():
    late = arriving(udp(ALICE, SERVER, ttl=1))
    done = run([(at, 0, late) for at in (0, Fraction(1, 100), 9) for _ in range(80)])
    assert [len(done.at(at)) for at in (0, Fraction(1, 100), 9)] == [50, 10, 50]


def test_it_answers_pings_from_inside_only():
    requests = [echo(ALICE, (address, 0)) for address in ("10.0.0.1", EXT_IP)]
    frames = [arriving(packet, NAT_MAC) for packet in (*requests, udp(ALICE, ("10.0.0.1", 53)))]
    frames += [arriving(requests[0])]
    outside = arriving(IP(src=SERVER[0], dst=EXT_IP) / ICMP(), NAT_MAC)
    done = run([*((0, 0, frame) for frame in frames), (0, 1, outside)], INT_IP="10.0.0.1")
    link, reply = Ether(src=NAT_MAC, dst=MACS[ALICE[0]]), ICMP(type=0, id=4000) / b"some data"
    assert done.at(0) == [(0, bytes(link / IP(src=r.dst, dst=r.src) / reply)) for r in requests]
    assert done.counts() == {"bad_address": 1, "other_mac": 1, "unsupported": 1}


def test_it_answers_arp_for_its_address_on_that_side():
    asked = [(side, ip) for side in (0, 1) for ip in ("10.0.0.1", EXT_IP, BOB[0])]
    done = run([(0, side, arp(1, UPSTREAM, ROUTER, ip)) for side, ip in asked], INT_IP="10.0.0.1")
    own = enumerate(("10.0.0.1", EXT_IP))
    assert done.at(0) == [(side, arp(2, NAT_MAC, ip, ROUTER, UPSTREAM)) for side, ip in own]


def test_it_finds_its_gateway_and_believes_only_the_outside():
    packet, gateway = arriving(udp(ALICE, SERVER), NAT_MAC), "203.0.113.254"
    answer = arp(2, UPSTREAM, gateway, EXT_IP, NAT_MAC)
    traffic = [(0, 0, answer), (1.25, 0, packet), (1.5, 1, answer), (1.75, 0, packet)]
    done = run([*traffic, *((at, 0, answer) for at in (10, 20, 30, 40))], GATEWAY=gateway)
    assert done.at(1.25) == [] and done.counts() == {"no_gateway": 1}
    assert done.at(1.75) == forwarded(udp(FIRST, SERVER))
    asked = [when for when, data in done.timed(1) if data == arp(1, NAT_MAC, EXT_IP, gateway)]
    assert [round((when - asked[0]) / 10**9) for when in asked] == [0, 1, 2, 32]


@pytest.mark.parametrize(
    "settings",
    [{"FIRST_PORT": 2000, "LAST_PORT": 1999}, {"MAC": EVERYONE}, {"EXT_IP": "224.0.0.1"}],
)
def test_impossible_settings_are_refused(settings):
    done = replay("nat", [(0, 0, arriving(udp(ALICE, SERVER)))], **settings)
    done.assert_refused("EXT_IP" if "EXT_IP" in settings else "nf_init")


def test_the_question_in_its_page_gets_the_true_answer(tmp_path):
    """A TCP packet with no SYN and no mapping is not always dropped."""
    page = (ROOT / "docs/nfs/nat.md").read_text()
    (question,) = re.findall(r"```python\n(.*?)```", page, re.S)
    (tmp_path / "question.py").write_text(question)
    data = verify("nat", tmp_path / "question.py")
    assert counterexample(data)["confirmed"]
    assert data["findings"][-1]["subject"].endswith("question.py")
