"""Trailers, records and control messages have the bytes that docs/auditbox/format.md gives."""

import subprocess

import pytest
from docs_kit import blocks_of
from kit import ROOT
from vigil.control.auditbox import events, records
from vigil.control.auditbox.records import Event, Joiner, Kind, Overflow, Status, Trailer
from vigil.control.logs import Entry

KEY = bytes(range(16))


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("flow", [(), (0xF1F2F3F4, 9)])
def test_a_tag_is_what_the_documented_openssl_command_gives(tmp_path, flow, sampled):
    trailer = Trailer(0xA1A2A3A4A5A6, 0x0102, 0x0304, 0x0506, 0xC1C2C3C4C5C6, *flow)
    fields = "a1a2a3a4a5a6 0102 0304 0506 c1c2c3c4c5c6" + "f1f2f3f4 00000009" * bool(flow)
    plain = b"p" * 14 + bytes(4 if flow else 12)
    covered = plain + bytes.fromhex(fields)
    (tmp_path / "frame").write_bytes(covered + bytes(16))
    script = blocks_of(ROOT / "docs/auditbox/format.md", "sh")[0]
    script = f"KEY={KEY.hex()}\n" + script.replace("-c 28", "-c 36" if flow else "-c 28")
    tags = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True).split()
    frame = covered + bytes.fromhex(tags[sampled])
    assert records.split(frame, bool(flow)) == (plain, trailer)
    assert records.log_bit(frame, bool(flow), KEY) is sampled
    assert records.log_bit(b"q" + frame[1:], bool(flow), KEY) is None
    assert records.split(frame[len(plain) - 13 :], bool(flow)) is None


@pytest.mark.parametrize(
    ("data", "record"),
    [
        ("09 00 00000102 abcd", Event(Kind.GAP, 0, 258, b"\xab\xcd")),
        ("02 03 00000000 ef", Event(Kind.SENT, 3, 0, b"\xef")),
        ("10 0000000000000005 0000000000000006", Overflow(5, 6)),
        (
            "11 0102 01 0000000000000003 0000000000000004 0005 0006 000000000007 000000000008",
            Status(258, 1, 3, 4, 5, 6, 7, 8),
        ),
    ],
)
def test_records(data, record):
    assert records.parse(bytes.fromhex(data)) == record


@pytest.mark.parametrize("data", [b"", b"\1", bytes(6), b"\x0b" * 6, b"\x10" * 18, b"\x11" * 35])
def test_other_bytes_are_no_record(data):
    assert records.parse(data) is None
    assert events.parse(data) is None


def test_control_messages():
    assert records.add_key(258, KEY) == b"\1\1\2" + KEY
    assert (records.use_key(258), records.forget_key(258)) == (b"\2\1\2", b"\3\1\2")
    assert records.set_packet_id(258) == b"\4\0\0\0\0\1\2"
    assert (records.set_colour(1), records.probe(258, 1)) == (b"\5\1", b"\6\1\2\1")


def test_an_events_records_are_joined_across_a_resend_but_not_a_restart():
    joiner, head, frame = Joiner(), b"\5" + bytes(5), b"\x10" * 17  # it looks like an overflow

    def add(number, data, boot=b"1", channel=0):
        return joiner.add(Entry(boot, number, channel, 9, data))

    assert add(0, head, channel=1) == [Entry(b"1", 0, 1, 9, head)]
    assert add(1, head) == add(1, head) == []
    assert add(2, frame) == [Entry(b"1", 1, 0, 9, head + frame, count=2)]
    assert add(3, head) == []
    assert add(4, frame, b"2") == [Entry(b"1", 3, 0, 9, head), Entry(b"2", 4, 0, 9, frame)]


def test_the_controllers_events_carry_a_version():
    data = events.build(event := events.Missing("a", "b", 3, 2))
    assert events.parse(data) == event
    assert events.parse(data.replace(b'"version": 1', b'"version": 2')) is None
