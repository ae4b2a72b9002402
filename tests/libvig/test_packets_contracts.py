"""libVig's compiled packet functions, under sanitizers, against their contracts and Scapy."""

import random
import subprocess
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import ICMPv6DestUnreach, ICMPv6EchoRequest, IPv6
from scapy.layers.l2 import ARP, Dot1AD, Dot1Q, Ether
from scapy.utils import checksum
from vigil.toolchain.clang import C_FLAGS, find_clang
from vigil.toolchain.contracts import contracts, shape_of
from vigil.toolchain.paths import LIBVIG
from vigil.validator.buffers import Input, Literal
from vigil.validator.interface import FRAME_BYTE, FRAME_LENGTH, NOW
from vigil.validator.models import Model
from vigil.validator.real_sums import summed
from vigil.validator.spec import headers
from vigil.validator.spec.contracts import Output, Situation, packet
from vigil.validator.spec.regions import blob
from vigil.validator.terms import FALSE, TRUE, const

HEADERS = shape_of("vig_headers", None)
RANDOMS = st.integers(0, 2**64).map(random.Random)


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    program = tmp_path_factory.mktemp("packets") / "driver"
    sources = [LIBVIG / f"{name}.c" for name in ("parse", "packet", "checksum", "clock", "random")]
    flags = (*C_FLAGS, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    driver = Path(__file__).with_name("packets_driver.c")
    subprocess.run([find_clang(), *flags, "-o", program, driver, *sources], check=True)
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def call(function, *numbers, data=b""):
            line = " ".join(map(str, (function, len(data), *numbers)))
            process.stdin.write(f"{line}\n".encode() + data)
            process.stdin.flush()
            result, length = map(int, process.stdout.readline().split())
            return result, process.stdout.read(length)

        yield call
    assert process.returncode == 0


def apply(name, *args):
    args = [const(arg) if isinstance(arg, int) else arg for arg in args]
    return contracts()[name].apply(args, Situation(TRUE, {}, FALSE, FALSE), lambda f: f)


def outcome(name, *args, model=None):
    effect, model = apply(name, *args), model or Model()
    assert not any(model(broken) for broken, _ in effect.broken)
    return model(effect.result)


def model_of(data):
    points = {FRAME_BYTE: {(at,): byte for at, byte in enumerate(data)}}
    return summed(Model(points).with_values({FRAME_LENGTH: len(data)}))


def random_ip(rng, version, quoting=True):
    ports = {"sport": 40000 + rng.getrandbits(10), "dport": 50000 + rng.getrandbits(10)}
    tcp = TCP(**ports, options=[("NOP", None)] * 4 * rng.choice([0, 1, 10]))
    if version == 4:
        ip = IP(src=f"10.{rng.getrandbits(8)}.0.1", dst="192.0.2.1")
        ip.options = [IPOption_NOP()] * 4 * rng.choice([0, 1, 10])
        echo, error = ICMP(id=rng.getrandbits(16)), ICMP(type=rng.choice([3, 4, 5, 11, 12]))
    else:
        ip = IPv6(src=f"2001:db8::{rng.getrandbits(16):x}", dst="2001:db8::1")
        echo, error = ICMPv6EchoRequest(), ICMPv6DestUnreach()
    if quoting and rng.random() < 0.4:
        return ip / error / random_ip(rng, version, False)
    return ip / rng.choice([tcp, UDP(**ports), echo]) / rng.randbytes(rng.choice([0, 1, 8, 101]))


def random_frame(rng):
    frame = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
    for tag in rng.choice([(), (Dot1Q,), (Dot1AD, Dot1Q)]):
        frame /= tag()
    if rng.random() < 0.1:
        return frame / ARP(hwsrc=frame.src, psrc="10.0.0.1", pdst="10.0.0.2")
    return frame / random_ip(rng, rng.choice([4, 4, 6]))


def parsed(native, data):
    numbers = HEADERS.read(const(int.from_bytes(native("p", data=data)[1], "little")))
    return dict(zip(HEADERS.root.names, (number.lo for number in numbers), strict=True))


@cache
def parse_contract():
    """Over the unknowns that a proof has."""
    found = Output("headers", HEADERS)
    effect = apply("vig_parse", packet(Input(FRAME_BYTE), FRAME_LENGTH, False), found)
    assert found.when is TRUE
    return found.numbers, [~effect.ensured, *(broken for broken, _ in effect.broken)]


def damaged(rng, data, found):
    """The frame with some of the bytes changed that parsing turns on, and perhaps cut short."""
    data = bytearray(data + bytes(rng.choice([0, 0, 30])))
    starts = [found[name] for name in ("l3", "l4", "quoted_l3", "quoted_l4") if found[name]]
    for _ in range(rng.choice([0, 1, 1, 2, 4])):
        at = (rng.choice([14, *starts]) + rng.choice([-2, 0, 0, 2, 3, 4, 5, 6, 7, 9, 12])) % len(
            data
        )
        near = data[at] + rng.choice([-16, -8, -1, 1, 16])
        data[at] = rng.choice([near % 256, 0, 1, 6, 7, 17, 58, 0x20, 0x81, rng.getrandbits(8)])
    edge = rng.choice([14, *starts, found["payload"]]) + rng.choice([0, 4, 8, 20, 28, 40])
    return bytes(data[: max(14, edge - rng.getrandbits(1))] if rng.random() < 0.4 else data)


@settings(max_examples=150)
@given(rng=RANDOMS)
def test_parse_meets_its_contract(native, rng):
    whole, (numbers, faults) = bytes(random_frame(rng)), parse_contract()
    for data in (damaged(rng, whole, parsed(native, whole)) for _ in range(12)):
        model = model_of(data)
        assert not any(map(model, faults))
        assert list(parsed(native, data).values()) == list(map(model, numbers)), data.hex()


def kind_of(ip):
    return ip.proto if isinstance(ip, IP) else ip.nh


@given(rng=RANDOMS)
def test_parse_finds_what_scapy_does(native, rng):
    data = bytes(random_frame(rng))
    wanted, layer = dict.fromkeys(HEADERS.root.names, 0), Ether(data)
    while isinstance(layer.payload, Dot1Q):
        wanted["vlan_tags"], layer = wanted["vlan_tags"] + 1, layer.payload

    def offset(inner):
        return data.index(inner.original)

    ip = layer.payload
    wanted |= {"ether_type": layer.type, "l3": offset(ip), "l3_kind": 1}
    if not isinstance(ip, ARP):
        l4, inner = offset(ip.payload), ip.payload.payload
        wanted |= {"l3_kind": 2 if isinstance(ip, IP) else 3, "l4": l4, "end": len(data)}
        size = 4 * ip.payload.dataofs if isinstance(ip.payload, TCP) else 8
        wanted |= {"l4_kind": kind_of(ip), "payload": l4 + size}
        if isinstance(inner, IP | IPv6):
            wanted |= {"quoted_l3": offset(inner), "quoted_l4": offset(inner.payload)}
            wanted |= {"quoted_end": len(data), "quoted_l4_kind": kind_of(inner)}
    assert parsed(native, data) == parsed(native, data + b"\x45" * 50) == wanted
    assert parsed(native, data[:-1])["truncated"] == (not isinstance(ip, ARP))


def test_padding_holds_no_header_and_nor_does_a_later_fragment(native):
    def frame(**fields):
        ether = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
        found = parsed(native, bytes(ether / IP(src="10.0.0.1", dst="10.0.0.2", **fields) / TCP()))
        return found["l4_kind"], found["fragment"]

    assert [frame(len=40), frame(len=39)] == [(6, 0), (0, 0)]
    assert [frame(flags="MF"), frame(frag=1), frame(flags="DF")] == [(6, 1), (0, 2), (6, 0)]


@cache
def checksum_ok(*path):
    layout, span = headers.ETHERNET, headers.Span.whole(Input(FRAME_BYTE), FRAME_LENGTH)
    for name in path:
        layout, find = layout.children[name]
        span = find(span)
    return span.present & layout.computed["checksum_ok"](span)


@given(rng=RANDOMS)
def test_checksums_are_scapys(native, rng):
    version = rng.choice([4, 6])
    ether = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
    data = bytes(ether / random_ip(rng, version))
    found = parsed(native, data)
    name = {6: "tcp", 17: "udp"}.get(found["l4_kind"], "icmp")
    claim, covered = checksum_ok("ip" if version == 4 else "ip6", name), data[found["l4"] :]
    pseudo = 0 if found["l4_kind"] == 1 else native(version, len(covered), data=data[14:])[0]
    assert native("c", pseudo, data=covered)[0] == 0
    assert model_of(data)(claim) and model_of(data + b"padding")(claim)
    assert not model_of(data[:-1])(claim)
    changed = bytearray(data)
    changed[rng.randrange(found["l4"], len(data))] ^= 1 << rng.randrange(8)
    assert not model_of(changed)(claim)


LENGTHS = st.integers(14, 80) | st.sampled_from([9200, 9215, 9216])
AMOUNTS = st.integers(-70, 70) | st.integers(-9300, 9300) | st.sampled_from([-(2**63), 2**63 - 1])


@settings(max_examples=200)
@given(rng=RANDOMS, length=LENGTHS, front=AMOUNTS, back=AMOUNTS)
def test_resize_meets_its_contract(native, rng, length, front, back):
    data, spare = rng.randbytes(length), 9216 - length
    before = rng.choice([0, 2, 128, spare // 2 * 2])
    after = max(spare - before, 0) + rng.choice([0, 1, 1024])
    flags, result = native("z", front, back, before, after, data=data)
    moved = packet(Literal(data), const(length), True)
    assert flags & 1 == outcome("vig_packet_resize", moved, front, back)
    assert const(len(result)) is moved.store.length
    edges = (0, front, front + length, len(result), rng.randrange(len(result)))
    for at in {at for edge in edges for at in range(edge - 40, edge + 40) if 0 <= at < len(result)}:
        assert const(result[at]) is moved.store.buffer.read(at)
    must_move = flags & 1 and (front % 2 == 1 or front > before or back > after)
    assert flags >> 1 == must_move


@given(
    rng=RANDOMS,
    length=st.integers(0, 80) | st.sampled_from([9215, 9216]),
    fill=st.sampled_from([b"\0", b"\xff", None]),
    extra=st.sampled_from([0, 0xFFFF, 2**32 - 1]) | st.integers(0, 2**32 - 1),
)
def test_checksum_meets_its_contract(native, rng, length, fill, extra):
    data = fill * length if fill else rng.randbytes(length)
    given_ = blob(Input(FRAME_BYTE), const(length))
    result = native("c", extra, data=data)[0]
    assert result == outcome("vig_checksum", given_, length, extra, model=model_of(data))
    assert result == checksum(extra.to_bytes(4) + data)


def numbers(width):
    return st.integers(0, 2**width - 1) | st.sampled_from([0, 1, 0xFFFF, 2**width - 1])


@pytest.mark.parametrize(("function", "width"), [("s", 16), ("l", 32)])
@given(data=st.data())
def test_updates_meet_their_contracts(native, function, width, data):
    rest, before, after = (data.draw(numbers(w)) for w in (16, width, width))
    old, new = (checksum(b"\x45\0" + rest.to_bytes(2) + n.to_bytes(4)) for n in (before, after))
    assert native(function, old, before, after)[0] == new
    args = rest, before, after
    assert native(function, *args)[0] == outcome(f"vig_checksum_update{width}", *args)


@given(data=st.binary(min_size=41, max_size=41))
def test_loads_and_stores_are_big_endian_at_any_address(native, data):
    a, b, c, d = (int.from_bytes(data[i:j]) for i, j in ((21, 23), (23, 27), (27, 33), (33, 41)))
    assert native("w", data=data) == (a ^ b ^ c ^ d, data[:1] + data[21:] + data[21:])


@given(now=st.integers(0, 2**62 - 1))
def test_now_meets_its_contract(native, now):
    assert native("t", now)[0] == outcome("vig_now", model=Model().with_values({NOW: now}))


@settings(max_examples=8)
@given(key=st.binary(min_size=16, max_size=16))
def test_random_numbers_are_openssls_siphash_of_a_counter(native, key):
    command = ["openssl", "mac", "-macopt", f"hexkey:{key.hex()}", "-macopt", "size:8", "-binary"]
    native("k", data=key)
    for counter in range(3):
        message = counter.to_bytes(8, "little")
        tag = subprocess.run([*command, "SIPHASH"], input=message, capture_output=True, check=True)
        assert native("r")[0] == int.from_bytes(tag.stdout, "little")
