"""The policer, beside a bucket of exact fractions, and between Linux hosts."""

import random
from fractions import Fraction

import pytest
from nf_kit import assert_checksums, now_at, replay
from scapy.layers.inet import IP, UDP, IPOption_NOP, fragment
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import ARP, Dot1AD, Dot1Q, Ether

ETHER = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
HOST, OTHER, HOST6 = "10.0.0.2", "10.0.0.3", "2001:db8::2"
NS = Fraction(1, 10**9)
PASS, DROP = True, False


def packet(size, inside=HOST, *, outbound=False, link=ETHER):
    """A frame whose IP packet has this size."""
    ip, far = (IPv6, "2001:db8:1::9") if ":" in inside else (IP, "198.51.100.9")
    src, dst = (inside, far) if outbound else (far, inside)
    headers = ip(src=src, dst=dst) / UDP(sport=4000, dport=4001)
    return bytes(link / headers / bytes(size - len(headers)))


def check(steps, **settings):
    """Each step is (seconds, port, frame, whether it passes). Gives the counters."""
    done = replay("policer", [step[:3] for step in steps], **settings)
    for port in (0, 1):
        passed = [(now_at(t), bytes(f)) for t, by, f, passes in steps if passes and by == port]
        assert done.timed(1 - port) == passed
    return done.counts()


@pytest.mark.parametrize("rate", [1000, 1001, 9_999_991, 10**10, 399_999_999_999, 400 * 10**9])
def test_it_agrees_with_a_bucket_of_exact_fractions(rate):
    chance, burst = random.Random(rate), 3000
    frames = {(h, size): packet(size, h) for h in (HOST, OTHER, HOST6) for size in (61, 577, 1500)}
    levels, when, steps = dict.fromkeys((HOST, OTHER, HOST6), burst), 0, []
    for _ in range(3000):
        worth = 4000 if chance.random() < 0.01 else chance.randrange(250)  # bytes
        gap = worth * 8 * 10**9 // rate * NS
        when += gap
        levels = {host: min(burst, level + gap * rate / 8) for host, level in levels.items()}
        host, size = chance.choice(list(frames))
        passes = size <= levels[host]
        levels[host] -= size * passes
        steps.append((when, 1, frames[host, size], passes))
    assert 300 < check(steps, RATE=rate, BURST=burst)["over_rate"] < 2700


@pytest.mark.parametrize(("rate", "seconds"), [("1kbit", 8), ("400Gbit", 20 * NS)])
def test_tokens_come_to_the_nanosecond_however_often_it_is_asked(rate, seconds):
    full = packet(1000)
    early = [(seconds * Fraction(n, 20), 1, full, DROP) for n in range(19)]
    steps = [(0, 1, full, PASS), *early, (seconds - NS, 1, full, DROP), (seconds, 1, full, PASS)]
    check(steps, RATE=rate, BURST=1000)


@pytest.mark.parametrize(("rate", "burst"), [("1kbit", 9216 + 31), ("1Mbit", 9216 + 31_250)])
def test_the_default_burst_is_the_longest_frame_and_a_quarter_of_a_second(rate, burst):
    count, rest = divmod(burst, 1000)
    steps = [(0, 1, packet(1000), PASS)] * count
    check([*steps, (0, 1, packet(rest + 1), DROP), (0, 1, packet(rest), PASS)], RATE=rate)


def test_years_of_silence_earn_one_burst():
    steps = [(when, 1, packet(1000), n < 2) for when in (0, 10**9) for n in range(3)]
    check(steps, RATE="400Gbit", BURST=2000)


@pytest.mark.parametrize("host", [HOST, HOST6])
@pytest.mark.parametrize("policed", [False, True])
def test_what_goes_out_is_free_or_has_a_bucket_of_its_own(host, policed):
    out, back = packet(100, host, outbound=True), packet(100, host)
    steps = [(0, 0, out, PASS), (0, 0, out, not policed), (0, 1, back, PASS), (0, 1, back, DROP)]
    check(steps, BURST=100, POLICE_OUTBOUND=policed)


def test_a_full_table_forgets_only_a_bucket_that_has_filled():
    first, second = packet(125), packet(125, OTHER)
    steps = [(0, 1, first, PASS), (0, 1, second, DROP), (0, 1, packet(125, HOST6), PASS)]
    steps += [(0.5, 1, second, DROP), (0.5, 1, first, DROP), (1 + NS, 1, second, PASS)]
    counts = check(steps, RATE="1kbit", BURST=125, CAPACITY=1)
    assert counts == {"table_full": 2, "over_rate": 1}


def test_options_fragments_and_padding_are_charged_and_tags_are_not():
    ip = IP(src="198.51.100.9", dst=HOST, options=[IPOption_NOP()] * 8)
    later = fragment(Ether(packet(180))[IP], 80)[1]
    hundreds = [
        packet(100, link=ETHER / Dot1Q(vlan=5)),
        packet(100, link=ETHER / Dot1AD() / Dot1Q()),
        bytes(ETHER / ip / UDP() / bytes(64)),
        bytes(ETHER / later),
        packet(28) + bytes(72),
    ]
    for burst, passes in ((500, PASS), (499, DROP)):
        steps = [(0, 1, frame, PASS) for frame in hundreds[:-1]]
        check([*steps, (0, 1, hundreds[-1], passes)], BURST=burst)


def test_what_could_hide_ip_is_dropped_and_the_rest_is_free():
    hidden = [packet(40, link=ETHER / Dot1Q() / Dot1Q() / Dot1Q()), packet(40)[:33]]
    free = [ETHER / ARP(psrc=OTHER, pdst=HOST, hwsrc=ETHER.src), bytes(1000)]
    steps = [(0, 1, packet(64), PASS), *((0, 1, frame, frame in free) for frame in hidden + free)]
    assert check(steps, BURST=64) == {"unreadable": 2}


@pytest.mark.parametrize("rate", ["999", "400000000001"])
def test_a_rate_that_is_not_proved_is_refused(rate):
    replay("policer", [], RATE=rate).assert_refused("RATE", "1kbit", "400Gbit")


@pytest.mark.parametrize("options", ["--udp --bitrate 30M", ""], ids=["udp", "tcp"])
def test_it_holds_iperf3_within_five_percent_of_its_rate(network, options):
    inside, box, outside = map(network.host, ("inside", "box", "outside"))
    network.wire(inside, "eth0", box, "inside")
    network.wire(outside, "eth0", box, "outside")
    inside.address("eth0", f"{HOST}/24")
    outside.address("eth0", f"{OTHER}/24")
    inside.serve_iperf3()
    arrivals = inside.capture()
    policer = box.start_nf("policer", "inside", "outside", RATE="10Mbit")

    report = outside.iperf3(HOST, f"--time 5 {options}")
    assert report["end"]["sum_received"]["bits_per_second"] == pytest.approx(10e6, rel=0.05)
    assert policer.stop().counts().keys() == {"over_rate"}
    assert assert_checksums(arrivals.frames())["ip"] > 3000
