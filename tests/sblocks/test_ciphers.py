"""Encrypt and Decrypt, against a second implementation that follows docs/sblocks/format.md."""

import re
import shutil
import struct
from fractions import Fraction
from random import Random

import pytest
from blocks_kit import EXAMPLES, FAR, HOST, tcp, udp, written
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from kit import ROOT
from marks import slow
from nf_kit import now_at, replay
from planted_kit import assert_refuted, findings, planted
from vigil.control.sblocks.records import Legend, report_of
from vigil.toolchain.graphs.graph import read_graph
from vigil.toolchain.graphs.writing import c_of

KEY = bytes.fromhex("000102030405060708090a0b0c0d0e0f")
KEYS = {"open_key": [KEY.hex()], "seal_key": [KEY.hex()]}
BOX, TUNNEL = EXAMPLES / "sealed.click", EXAMPLES / "tunnel.click"
NONCES = EXAMPLES / "tunnel_nonces.py"
HEADER = struct.Struct(">12sHBB14sQQ")
SENDER, NANOSECOND = bytes(range(14)), Fraction(1, 10**9)
PLAIN = udp(HOST, FAR, 7, b"a secret")


def subkeys(key, sender, channel):
    aes = Cipher(algorithms.AES(key), modes.ECB()).encryptor()
    parts = [aes.update(sender + bytes([channel, label]))[:8] for label in range(4)]
    return parts[0] + parts[1], parts[2] + parts[3]


def sealed(frame=PLAIN, count=1, seconds=0, sender=SENDER, channel=0, key=KEY, last=b"\0"):
    (cipher, mac), iv = subkeys(key, sender, channel), count.to_bytes(12)
    header = HEADER.pack(frame[:12], 0x5342, 1, channel, sender, count, now_at(seconds))
    covered = header + AESGCM(cipher).encrypt(iv, frame, None)[:-16]
    return covered + AESGCM(mac).encrypt(iv, b"", covered + last)


def sender_of(frame):
    return HEADER.unpack_from(frame)[4]


def reports(done):
    assert done.status == 0, done.stderr
    records = done.logged() if (done.out / "log.txt").exists() else []
    return [report_of(*it, Legend(("",) * 128, {})) for it in records]


def causes(done):
    return [": ".join(filter(None, (it["cause"], it["message"]))) for it in reports(done)]


def to_the_box(*traffic, **keys):
    return replay(BOX, [(seconds, 0, frame) for seconds, frame in traffic], **(KEYS | keys))


def of_each_size():
    sizes = *range(14, 160), 1514, 9154
    return [PLAIN[:12] + b"\x12\x34" + Random(size).randbytes(size - 14) for size in sizes]


def test_encrypt_gives_the_formats_bytes():
    frames = of_each_size()
    sent = replay(BOX, [(at, 1, it) for at, it in enumerate(frames)], **KEYS).sent(0)
    sender = sender_of(sent[0])
    assert sent == [sealed(it, at + 1, at, sender, channel=1) for at, it in enumerate(frames)]
    assert min(map(len, sent)) >= 64, "a link would pad it"


def test_decrypt_gives_back_each_frame():
    frames = of_each_size()
    done = to_the_box(*((0, sealed(it, at + 1)) for at, it in enumerate(frames)))
    assert done.sent(1) == frames and not causes(done)


@slow
def test_a_frame_goes_through_the_tunnel_and_the_box_each_way():
    frames = of_each_size()
    for first, second, start in ((TUNNEL, BOX, 0), (BOX, TUNNEL, 1)):
        link = replay(first, [(0, start, it) for it in frames], **KEYS).sent(1 - start)
        assert replay(second, [(1, start, it) for it in link], **KEYS).sent(1 - start) == frames


def test_no_change_to_a_frame_gets_through_or_uses_up_its_count():
    good = sealed()
    bad = [good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1 :] for at in range(len(good))]
    bad += [good[:size] for size in range(14, len(good))]
    bad += [good + b"\0", PLAIN, sealed(key=bytes(16)), sealed(last=b"\1"), sealed(PLAIN[:13])]
    done = to_the_box(*((Fraction(at, 100), it) for at, it in enumerate([*bad, good])))
    assert done.sent(1) == [PLAIN] and causes(done) == ["not authentic"] * len(bad)


def test_each_count_is_taken_once_in_any_order_within_the_window():
    pick, taken, traffic, expected = Random(2), {}, [], []
    for at in range(1500):
        sender = pick.choice((SENDER, bytes(14), SENDER[:-1] + b"x"))
        counts = taken.setdefault(sender, set())
        highest = max(counts, default=0)
        count = max(1, highest + pick.choice((-65, -64, -63, 63, 64, *range(-8, 4))))
        traffic.append((0, sealed(frame := PLAIN + at.to_bytes(2), count, sender=sender)))
        if count not in counts and count > highest - 64:
            counts.add(count)
            expected.append(frame)
    done = to_the_box(*traffic)
    assert done.sent(1) == expected and set(causes(done)) == {"replayed"}


def test_a_frame_is_fresh_for_just_the_skew_either_way():
    times = -10 - NANOSECOND, -10, 10, 10 + NANOSECOND, 2**33, 2**34 - 2**31
    done = to_the_box(*((0, sealed(PLAIN + bytes([n]), n + 1, it)) for n, it in enumerate(times)))
    assert done.sent(1) == [PLAIN + b"\1", PLAIN + b"\2"] and causes(done) == ["stale"] * 4


def test_a_sender_is_remembered_until_its_frames_are_stale():
    early, other = sealed(seconds=10), sealed(seconds=20, sender=bytes(14))
    done = to_the_box((0, early), (20, other), (20, early), (20 + NANOSECOND, early))
    assert done.sent(1) == [PLAIN] * 2 and causes(done) == ["replayed", "stale"]


def test_a_full_table_refuses_new_senders_until_one_expires():
    traffic = [(0, sealed(sender=number.to_bytes(14))) for number in range(1025)]
    done = to_the_box(*traffic, (1, sealed(count=2, sender=bytes(14))), (21, sealed(seconds=21)))
    assert len(done.sent(1)) == 1026 and causes(done) == ["replayed: the table of senders is full"]


def test_a_restart_takes_new_subkeys_though_it_draws_the_same_number():
    first, second = (replay(BOX, [(at, 1, PLAIN)], **KEYS).sent(0)[0] for at in (0, NANOSECOND))
    assert sender_of(first)[:8] == sender_of(second)[:8] and first[46:-16] != second[46:-16]
    assert second == sealed(PLAIN, 1, NANOSECOND, sender_of(second), channel=1)


def test_the_boxs_own_frames_are_refused():
    [own] = replay(BOX, [(0, 1, PLAIN)], **KEYS).sent(0)
    done = to_the_box((0, own), (0, own[:15] + b"\0" + own[16:]))
    assert not done.sent(1) and causes(done) == ["not authentic"] * 2


def test_nothing_passes_without_a_key_or_with_no_room_to_grow():
    done = replay(BOX, [(0, 0, sealed(key=bytes(16))), (0, 1, PLAIN)])
    assert causes(done) == ["not authentic: there is no key", "not encrypted: there is no key"]
    long = replay(BOX, [(0, 1, bytes(9155))], **KEYS)
    assert causes(long) == ["not encrypted: it is too long"]
    assert not done.by_time and not long.by_time


def test_later_elements_see_the_inner_frame():
    syns = [tcp(HOST, FAR, port, flags="S") for port in range(1, 202)]
    done = to_the_box(*((0, sealed(it, at + 1)) for at, it in enumerate(syns)))
    [it] = reports(done)
    assert done.sent(1) == syns[:200]
    assert (it["cause"], it["src"], it["dst_port"], it["length"]) == ("scan", HOST, 201, 54)


def test_keys_are_loaded_and_only_they_and_the_nonces_stay_with_an_instance():
    code = c_of(read_graph(BOX))
    assert set(re.findall(r"NF_LOCAL\((\w+)", code)) == {"seal_sent", "seal_key", "open_key"}
    assert "NF_LOAD(seal_key);" in code and "NF_LOAD(open_key);" in code


def test_no_count_is_sent_twice():
    found = findings(TUNNEL, NONCES)
    assert {it["verdict"] for it in found} == {"proved"} and not found[-1]["unreached"]


@slow
@pytest.mark.parametrize(
    ("right", "wrong"),
    [("  cell_set(sent, &own);\n", ""), ("own.count == UINT64_MAX", "false"), ("!own.count", "1")],
)
def test_that_proof_refutes_a_count_that_can_repeat(tmp_path, right, wrong):
    assert_refuted(planted(TUNNEL, tmp_path, right, wrong), NONCES)


@slow
def test_a_window_never_takes_a_count_as_new_again(tmp_path):
    """A lemma about the spec's own functions. The frame only supplies any four numbers."""
    for name in ("ciphers.py", "marks.py"):
        shutil.copy(ROOT / "spec/sblocks/elements" / name, tmp_path)
    lemma = written(
        tmp_path,
        "lemma.py",
        "import ciphers",
        "highest, seen, taken, other = [int(pkt.data[at : at + 8]) for at in (0, 8, 16, 24)]",
        "if is_new(with_count((highest, seen), taken), other):",
        "    assert other != taken and is_new((highest, seen), other)",
    )
    found = findings(written(tmp_path, "any.click", "FromDevice(0) -> Discard;"), lemma)
    assert {it["verdict"] for it in found} == {"proved"} and not found[-1]["unreached"]
