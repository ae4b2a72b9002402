"""The link: runtime/link.c against control/link.py."""

import hmac
import random
import socket
import struct
import subprocess
import time
from contextlib import suppress

import pytest
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from link_kit import FOREIGN, FORGED, KEY, OPENED, STALE, STARTED, Node, Wire, compile_driver
from nf_kit import PATIENCE, execute, running
from puppet import NOTE, script, wrapped_puppets
from vigil.control import keys
from vigil.control.link import (
    ETHERTYPE,
    INNER,
    OUTER,
    TICK,
    Applied,
    Connected,
    Link,
    Position,
    Record,
)

MIB, LARGEST = 1 << 20, 11 + 9216
EMPTY = (MIB // LARGEST, MIB // 2 // LARGEST)


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return compile_driver(tmp_path_factory.mktemp("link") / "driver")


@pytest.fixture
def node(driver):
    with subprocess.Popen([driver], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Node(process)
    assert process.returncode == 0


def talk(wire, count=5):
    """Has some messages and records go through a session."""
    before = len(wire.of(Applied))
    for at in range(count):
        wire.link.send(at % 2, b"message %d" % at)
        wire.node.log(at % 2, b"record %d" % at)
        wire.tick()
    wire.until(lambda: len(wire.of(Applied)) == before + count)
    wire.drain()


@pytest.mark.parametrize(("rate", "loss", "delay"), [(1, 0.1, 1), (8, 0.3, 4), (32, 0.5, 12)])
def test_all_arrives_once_and_in_order_over_a_bad_network(node, rate, loss, delay):
    chance, wire = random.Random(rate), Wire(node, rate=rate, loss=loss, delay=delay)
    assert wire.connect() == Connected(node.boot, True, 0)
    messages = []
    for at in range(300):
        for _ in range(rate // 4 + 1):
            node.log(chance.randrange(2), chance.randbytes(chance.choice([1, 6, 60, 1514, 9216])))
        if at % 10 == 0:
            messages.append((at % 4 // 2, chance.randbytes(chance.choice([0, 19, 1221, 9216]))))
            assert wire.link.send(*messages[-1]) == len(messages) - 1
        wire.tick()
    wire.drain()
    wire.until(lambda: len(wire.of(Applied)) == len(messages) and node.room == EMPTY)
    assert (node.messages, wire.of(Record)) == (messages, node.logged)
    assert wire.of(Applied) == [Applied(number) for number in range(len(messages))]
    assert len(wire.of(Connected)) == 1
    assert rate == 1 or sum(len(record.data) for record in node.logged) > MIB  # the ring wrapped


def test_a_good_network_is_used_to_the_full(node):
    wire = Wire(node, rate=2, delay=1)
    wire.connect()
    for _ in range(100):
        node.log(OUTER, bytes(2 * 1352 - 11))
    assert wire.drain() <= 102


def test_frames_look_the_same_whatever_there_is_to_say(node):
    def shapes(busy):
        node.restart()
        wire = Wire(node, rate=3)
        wire.connect()
        for _ in range(20 * busy):
            node.log(OUTER, bytes(2000))
            wire.link.send(OUTER, bytes(500))
        start, ticks = len(wire.up), []
        for _ in range(30):
            before = len(wire.up)
            wire.tick()
            ticks.append([(len(f), f[:16], f[32:40]) for f in (*wire.up[before:], wire.down[-1])])
        assert len(wire.of(Record)) == len(wire.of(Applied)) == 20 * busy
        bodies = [frame[232:] for frame in wire.up[start:] + wire.down[-30:]]
        assert not any(bytes(8) in body for body in bodies)
        assert len({body[:16] for body in bodies}) == len(bodies)  # as after a repeated nonce
        return ticks

    idle = shapes(False)
    assert idle == shapes(True)
    assert [[size for size, _, _ in tick] for tick in idle] == [[1514] * 4] * 30


def test_replays_and_reflections_do_nothing_to_a_session(node):
    old = Wire(node)
    for _ in range(20):  # more boots than one frame has offers
        node.restart()
        old.connect()
        talk(old, 1)
    node.restart()
    assert {node.receive(frame) for frame in old.down} == {STALE}
    wire = Wire(node)
    for _ in range(12):
        for frame in old.up:
            wire.to_controller(frame)
        wire.tick()
    assert (wire.events, node.messages) == ([Connected(node.boot, True, 0)], [])
    talk(wire)
    events, messages, heard = list(wire.events), list(node.messages), wire.link.heard
    for frame in old.up + old.down + wire.up + wire.down:
        assert node.receive(frame) != STARTED
        wire.to_controller(frame)
    assert (wire.events, node.messages, wire.link.heard) == (events, messages, heard)
    talk(wire)
    assert (len(wire.of(Connected)), len(node.messages), wire.of(Record)) == (1, 10, node.logged)


def test_a_restarted_node_gets_no_message_that_was_meant_for_the_last(node):
    wire = Wire(node)
    wire.connect()
    talk(wire)
    wire.link.send(OUTER, b"too late")
    old, stale = list(wire.up), Position(node.boot, 99)
    node.restart()
    assert wire.connect() == Connected(node.boot, True, 0)
    wire.events.clear()
    wire.link.acknowledge(stale)
    for frame in old:
        wire.to_controller(frame)
    wire.tick(5)
    assert wire.events == node.messages == []
    talk(wire, 2)
    assert (wire.of(Applied), wire.of(Record)) == ([Applied(0), Applied(1)], node.logged)


@pytest.mark.parametrize(("stored", "first"), [(None, 3), (3, 3), (7, 7), (10, 10)])
def test_a_new_controller_resumes(node, stored, first):
    earlier = Wire(node, acknowledges=False)
    earlier.connect()
    for at in range(10):
        node.log(OUTER, bytes([at]) * 1000)
    earlier.drain()
    earlier.link.acknowledge(Position(node.boot, 3))
    earlier.link.send(OUTER, bytes(5000))  # only a part of it gets there
    earlier.tick(2)
    wire = Wire(node, Link(KEY, stored and Position(node.boot, stored)))
    assert wire.connect() == Connected(node.boot, stored is None, first)
    talk(wire, 1)
    assert (wire.of(Record), node.messages) == (node.logged[first:], [(OUTER, b"message 0")])


@pytest.mark.parametrize("size", [1, 1500, 9216])
def test_the_room_that_is_promised_is_there(node, size):
    assert node.room == EMPTY
    for channel, limit in [(INNER, MIB // 2), (OUTER, MIB)]:
        for _ in range(40):
            assert node.log(channel, bytes(size))
        for _ in range(node.room[channel]):
            assert node.log(channel, bytes(9216))
        assert node.room[channel] == 0 and not node.log(channel, bytes(9216))
        assert limit - LARGEST < sum(11 + len(record.data) for record in node.logged) <= limit
    wire = Wire(node, rate=64, acknowledges=False)
    wire.drain()
    wire.tick(3)
    assert (wire.of(Record), node.room) == (node.logged, (0, 0))
    wire.link.acknowledge(Position(node.boot, len(node.logged)))
    wire.tick()
    assert node.room == EMPTY


def test_damaged_frames_are_refused_at_both_ends(node):
    chance, wire = random.Random(2), Wire(node)
    wire.connect()
    node.log(OUTER, b"record")
    wire.link.send(OUTER, b"message")
    (up,), down, heard = node.tick(), wire.link.frame(), wire.link.heard

    def damaged(frame):
        for at in range(len(frame)):
            yield frame[:at] + bytes([frame[at] ^ 1 << at % 8]) + frame[at + 1 :]
        for length in (0, 1, 15, 16, 60, 1513, 1515, 9216):
            yield (frame * 7)[:length]
            yield (frame[:16] + chance.randbytes(9216))[:length]

    assert {node.receive(frame) for frame in damaged(down)} == {FOREIGN, FORGED}
    assert not any(wire.link.receive(frame) for frame in damaged(up))
    assert (node.messages, wire.link.heard) == ([], heard)
    assert (node.receive(down), wire.link.receive(up)) == (OPENED, node.logged)


def test_another_key_makes_no_session(node):
    node.restart(bytes(32))
    wire = Wire(node)
    wire.tick(10)
    assert wire.events == []
    with pytest.raises(RuntimeError, match="wait for Connected"):
        wire.link.send(OUTER, b"")


def test_the_documented_format_works_and_wild_numbers_in_it_are_safe(node):
    def derive(info, size):
        return HKDF(SHA256(), size, b"vigil-link 1", info).derive(KEY)

    def from_controller(offers, body):
        header = b"\2" + lasting[64:] + b"\6" + lasting[64:] + bytes.fromhex("88b5 01 01")
        header += nonce + bytes(8) + offers.ljust(192, b"\0")
        frame = header + ChaCha20Poly1305(keys[32:]).encrypt(bytes(12), body, header)
        return frame + hmac.digest(lasting[32:64], frame, "sha256")[:16]

    chance, nonce, lasting = random.Random(3), b"n" * 16, derive(b"", 69)
    keys = derive(node.boot + (1).to_bytes(8) + nonce, 64)
    assert node.receive(from_controller(node.boot + bytes(8), bytes(1250))) == STARTED
    received = 0
    for _ in range(600):
        node.log(chance.randrange(2), chance.randbytes(chance.randint(1, 3000)))
        wild = [0, received, len(node.logged), chance.getrandbits(20), 2**64 - 1]
        numbers = *chance.choices(wild, k=3), chance.choice([0, 1224, 1225, 65535])
        body = struct.pack(">QQQH", *numbers) + chance.randbytes(1224)
        assert node.receive(from_controller(b"", body)) == OPENED
        (frame,) = node.tick()
        plain = ChaCha20Poly1305(keys[:32]).decrypt(
            bytes(4) + frame[32:40], frame[96:-16], frame[:96]
        )
        received, _, first, offset, length = struct.unpack_from(">QQQQH", plain)
        assert first <= offset <= offset + length <= sum(11 + len(r.data) for r in node.logged)
    assert node.messages


def key_file(folder, content, mode=0o600):
    path = folder / "link.key"
    path.write_bytes(content)
    path.chmod(mode)
    return path


DIGITS = KEY.hex().encode()
TEXT = f"# vigil-key 1\n{KEY.hex()}\n"


@pytest.mark.parametrize(
    ("content", "mode", "phrase"),
    [
        (DIGITS, 0o400, "no interface"),
        (DIGITS, 0o640, "other users"),
        (DIGITS, 0o602, "other users"),
        (TEXT.replace("key 1", "key 10").encode(), 0o600, "another version"),
        *(
            (content, 0o600, "not a key file")
            for content in (
                b"",
                DIGITS[1:],
                DIGITS + b"0",
                DIGITS + b"\n" + DIGITS,
                KEY,
                DIGITS * 99,
            )
        ),
    ],
)
def test_key_files(nop, tmp_path, content, mode, phrase):
    path = key_file(tmp_path, content, mode)
    done = execute(nop, "--iface", "absent0", "--link", "absent1", "--link-key", path)
    done.assert_refused(phrase)
    assert KEY.hex()[8:24] not in done.stderr.lower()


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--iface a --link b", "needs both"),
        ("--iface a --link-rate 2", "needs both"),
        ("--iface a --link b --link-key k --link-rate 65", "from 1 to 64"),
        ("--iface a --link b --link-key k --log x", "leave out"),
        ("--steps --link b --link-key k", "for live runs"),
        (f"--iface a --link b --link-key {KEY.hex()}", "never the key itself"),
    ],
)
def test_bad_options_are_refused(nop, options, phrase):
    done = execute(nop, *options.split())
    done.assert_refused(phrase)
    assert KEY.hex() not in done.stderr


def test_a_live_node_on_a_veth_pair(network, tmp_path):
    far, box = network.host("far"), network.host("box")
    network.wire(far, "eth0", box, "fabric")
    network.wire(far, "eth1", box, "control")
    fabric, wire = far.capture(), far.socket(socket.AF_PACKET, socket.SOCK_RAW)
    wire.bind(("eth1", ETHERTYPE))
    wire.setblocking(False)
    key_path = tmp_path / "node.key"
    link, events, sizes = Link(keys.create(key_path)), [], set()

    def until(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            wire.send(link.frame())
            time.sleep(TICK)
            with suppress(BlockingIOError):
                while frame := wire.recv(9999):
                    sizes.add((len(frame), frame[6:12]))
                    events.extend(link.receive(frame))

    def records(channel):
        return [e.data for e in events if isinstance(e, Record) and e.channel == channel]

    def rooms(channel):
        return [NOTE.unpack(data)[-1] for data in records(channel) if len(data) == NOTE.size]

    command = [*box.inside, wrapped_puppets(), "--link-key", key_path]
    execute(*command, "--iface", "fabric", "--link", "fabric").assert_refused("of its own")
    with running(*command, "--iface", "fabric", "--link", "control", "--link-rate", 64) as nf:
        until(lambda: any(isinstance(it, Connected) for it in events))
        link.send(OUTER, b"to the outer")
        link.send(INNER, b"to the inner")
        until(lambda: Applied(1) in events)
        for _ in range(400):  # more than the backlog holds, and nothing is acknowledged
            fabric.send(script(1, 1, 0, length=1500))
            fabric.receive()
        until(lambda: 0 in rooms(OUTER))
        link.acknowledge(Position(events[0].boot, len(records(OUTER) + records(INNER))))
        until(lambda: rooms(OUTER)[-1] > 100)
        counters = nf.stop().counters()
    assert sizes == {(1514, link.node_address)}
    assert (rooms(OUTER)[0], rooms(INNER)[0]) == EMPTY
    assert counters["records dropped, no room"] > 0 and counters["link sessions"] == 1
    assert counters["link frames sent"] % 64 == 0 == counters["link frames unsent"]
    assert b"to the outer" in records(OUTER) and b"to the inner" in records(INNER)
    assert b"to the inner" not in records(OUTER)
