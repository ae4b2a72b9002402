"""vector_filter is proved safe. That it answers as libpcap does is tested here."""

import ctypes
from random import Random

import pytest
from bpf_kit import compiled, libpcap, packed
from native_kit import Fenced, load_c
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrDestOpt, IPv6ExtHdrHopByHop
from scapy.layers.l2 import ARP, Dot1Q, Ether
from vigil.toolchain.paths import LIBVIG

SPARE_STEPS = 4096
FILTERS = """
ip; ip6; arp; tcp; udp; icmp; not tcp; tcp port 80; udp dst port 53; portrange 50-100
src host 10.0.0.1; dst net 192.0.2.0/24; ip6 host 2001:db8::1; ether broadcast; ether multicast
vlan; vlan 7 and udp; greater 100; less 64; ip[6:2] & 0x1fff != 0; icmp[icmptype] == icmp-echo
tcp[tcpflags] & (tcp-syn|tcp-ack) == tcp-syn; ip[8] % 3 == 1; ip[8] ^ ip[9] > 60; (-ip[8]) + 64 == 0
ip[2:2] - ((ip[0] & 0xf) << 2) - ((tcp[12] & 0xf0) >> 2) != 0; ip[2:2] / ip[1] > 9
ip[8] * ip[9] + len >= 500; 1 << ip[1] > 4; 0xffffffff >> ip[8] != 0; ether[len - 1] | 1 == 1
ether[100:4] == 0; ip6 protochain 17; ip protochain 6; not (udp port 53 or tcp port 80 or arp)
"""
# libpcap aborts on any code but these.
LOADS = [0x00, 0x01, 0x80, 0x81, 0xB1, *(m | size for m in (0x20, 0x40) for size in (0, 8, 16))]
SCRATCH = [0x60, 0x61, 0x02, 0x03]
COMPUTING = [0x84, *(op << 4 | 4 | x for op in (*range(8), 9, 10) for x in (0, 8)), 0x07, 0x87]
JUMPS = [0x05, *(test << 4 | 5 | x for test in (1, 2, 3, 4) for x in (0, 8))]
RETURN, RETURN_A = 0x06, 0x16
ACCEPT, REJECT = (RETURN, 0, 0, 1), (RETURN, 0, 0, 0)
DRIVER = """
#include <vigil/host.h>
void *vig_allocate(size_t size) { return NULL; }
bool run(uint8_t *program, uint32_t count, uint8_t *frame, uint16_t length) {
  vig_table_state state = {.records = program, .used = count, .capacity = count};
  return vector_filter(&(vig_vector){{&state, 0, 0, 8}}, &(vig_packet){frame, length});
}
"""


@pytest.fixture(scope="module")
def matches(tmp_path_factory):
    driver = tmp_path_factory.mktemp("filter") / "driver.c"
    driver.write_text(DRIVER)
    run, program, packet = load_c(LIBVIG / "vector.c", driver).run, Fenced(), Fenced()
    run.argtypes, run.restype = [ctypes.c_void_p, ctypes.c_uint32] * 2, ctypes.c_bool
    return lambda rows, frame=bytes(60): run(
        program.place(packed(rows), True), len(rows), packet.place(frame, True), len(frame)
    )


def frames():
    random, ether = Random(1), Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
    four, six = IP(src="10.0.0.1", dst="192.0.2.9"), IPv6(src="2001:db8::1", dst="2001:db8::2")
    networks = [ether / four, ether / Dot1Q(vlan=7) / four, ether / six]
    networks += [ether / six / IPv6ExtHdrHopByHop() / IPv6ExtHdrDestOpt()]
    for more in ({"options": [IPOption_NOP()] * 8, "tos": 3, "ttl": 5}, {"frag": 5, "tos": 32}):
        networks.append(ether / IP(src="10.0.0.2", dst="10.0.0.3", **more))
    transports = [TCP(dport=80), TCP(dport=443, flags="A") / bytes(90), UDP(dport=53), ICMP()]
    whole = [bytes(network / transport) for network in networks for transport in transports]
    asking = ARP(hwsrc=ether.src, psrc="10.0.0.1", pdst="10.0.0.2")
    whole.append(bytes(Ether(src=ether.src, dst="ff:ff:ff:ff:ff:ff") / asking))
    cut = [frame[: random.randrange(14, len(frame))] for frame in whole * 3]
    return whole + cut


def test_compiled_filters_answer_as_in_libpcap(matches):
    given = frames()
    for text in FILTERS.strip().replace("\n", ";").split(";"):
        for rows in (compiled(text, 0), compiled(text, 1)):
            wanted = [libpcap(rows, frame) != 0 for frame in given]
            assert [matches(rows, frame) for frame in given] == wanted, text
            assert len(set(wanted)) == 2, text


def random_row(random, ahead):
    """One that libpcap can run, with so many after it."""
    code = random.choice(random.choice((LOADS, SCRATCH, COMPUTING, COMPUTING, JUMPS)))
    k = random.choice((random.randrange(4), random.randrange(44), random.getrandbits(32)))
    k = random.choice((k, k, k, 2**32 - 1 - k % 4))
    if code in LOADS[4:] and random.random() < 0.9:
        k %= 44
    limits = {0x05: ahead, 0x64: 32, 0x74: 32, **dict.fromkeys(SCRATCH, 4)}
    k = (k or 1) if code in (0x34, 0x94) else k % limits.get(code, 2**32)
    return code, random.randrange(ahead), random.randrange(ahead), k


def test_random_programs_leave_the_same_number_as_in_libpcap(matches):
    random, nonzero = Random(2), 0
    start = [(0x02, 0, 0, at) for at in range(4)]  # libpcap's scratch words start unset
    for _ in range(6000):
        frame, count = random.randbytes(random.randrange(36, 48)), random.randrange(1, 12)
        rows = [(0x00, 0, 0, random.getrandbits(32)), (0x01, 0, 0, random.randrange(40)), *start]
        rows += [random_row(random, count - at) for at in range(count)]
        result = libpcap([*rows, (RETURN_A, 0, 0, 0)], frame)
        assert matches([*rows, (RETURN_A, 0, 0, 0)], frame) == (result != 0), rows
        compared = [*rows, (0x15, 0, 1, result), ACCEPT, REJECT]
        assert matches(compared, frame) == libpcap(compared, frame), rows
        nonzero += result != 0
    assert nonzero > 3000


def test_only_libpcaps_codes_are_run(matches):
    ran = {code for code in range(1 << 16) if matches([(code, 0, 0, 1), ACCEPT, ACCEPT])}
    by_zero = {0x3C, 0x9C}
    assert ran == {*LOADS, *SCRATCH, *COMPUTING, *JUMPS, RETURN} - by_zero


@pytest.mark.parametrize(
    "wrong",
    [
        *((code, 0, 0, 16) for code in SCRATCH),
        *((code, 0, 0, 0) for code in (0x34, 0x94)),  # by zero
        *((code, 0, 0, 32) for code in (0x64, 0x74)),  # shifts
        *((0x05, 0, 0, k) for k in (1, 2**31, 2**32 - 2, 2**32 - 1)),  # out, or for ever
        (0x15, 1, 1, 0),
    ],
)
def test_a_program_that_goes_wrong_does_not_match(matches, wrong):
    assert not matches([wrong, ACCEPT])


def test_an_empty_program_matches_and_one_with_no_return_does_not(matches):
    assert matches([])
    assert not matches([(0x00, 0, 0, 1)])


def test_a_loop_has_just_the_spare_steps(matches):
    def counts_down(turns):  # in 3 * turns + 1 steps
        loop = [(0x14, 0, 0, 1), (0x15, 1, 0, 0), (0x05, 0, 0, 2**32 - 3)]
        return matches([(0x00, 0, 0, turns), *loop, ACCEPT])

    most = (5 + SPARE_STEPS - 1) // 3
    assert counts_down(most) and not counts_down(most + 1)
