"""A switch's records become events, wherever the stream starts or is cut."""

from hypothesis import given
from hypothesis import strategies as st
from paper_model import AROUND_CD, FLOW, LONG, A, E, Packet, journey
from vigil.control.sdnsec.headers import Leg, legs_in
from vigil.control.sdnsec.records import (
    Asked,
    Counts,
    Garbled,
    Reason,
    RecordReader,
    Refused,
    Seen,
    Status,
)

COUNTS = b"\x10\x01\x02\x03\x01" + (7).to_bytes(8) + (2).to_bytes(8)
QUOTE = journey(LONG)[2].report
STREAM = (
    ([b"\x01\x03", QUOTE], Seen(3, QUOTE)),
    ([COUNTS], Counts(0x010203, True, 7, 2)),
    ([b"\x02\x02", b"\x02\x00" + FLOW.dst + FLOW.src], Asked(FLOW)),
    ([b"\x11\x80" + bytes(6) + b"\x05"], Status(frozenset({0, 2, 63}))),
    ([b"\x08\x00", QUOTE], Refused(Reason.NO_STATION, 0, QUOTE)),
)
RECORDS = [record for records, _ in STREAM for record in records]
EVENTS = [event for _, event in STREAM]


def test_a_stream_may_come_in_any_two_pieces():
    for cut in range(len(RECORDS) + 1):
        reader = RecordReader()
        events = reader.read(RECORDS[:cut])
        assert events + reader.read(RECORDS[cut:]) == EVENTS


def test_a_stream_may_start_anywhere():
    for start, first_whole in enumerate([0, 1, 1, 2, 3, 3, 4, 5]):
        assert RecordReader().read(RECORDS[start:]) == EVENTS[first_whole:]


def test_a_quoted_frame_cannot_pass_for_an_answer():
    assert RecordReader().read([b"\x03\x01", COUNTS]) == [Refused(Reason.MALFORMED, 1, COUNTS)]


def test_what_no_switch_logs_is_garbled_and_the_stream_goes_on():
    other_port = b"\x03" + bytes(13)
    for wrong in ([b"\x09\x00", QUOTE], [b"\x02\x02", other_port], [b"\x01\x00"], [QUOTE], [b""]):
        events = RecordReader().read([*RECORDS, *wrong, *RECORDS])
        assert events == [*EVENTS, Garbled(b"".join(wrong)), *EVENTS]


@given(st.lists(st.sampled_from(RECORDS) | st.binary(max_size=30)))
def test_after_any_records_the_reader_finds_its_place(records):
    assert RecordReader().read(records + RECORDS)[-len(EVENTS) :] == EVENTS


def test_legs_are_read_from_a_quote_that_has_the_pvf():
    quote = journey(LONG, 9, [(AROUND_CD, 4)])[3].report
    assert legs_in(quote) == legs_in(quote[:30]) == (Leg(LONG.id, 9, E), Leg(AROUND_CD.id, 4, E))
    assert [legs_in(quote[:size]) for size in range(30)] == [()] * 30
    multicast = Packet(0x80, 0, 5, ((1, 2, A),), bytes(8), (), b"\xff" * 20)
    assert legs_in(bytes(multicast)) == (Leg(1, 2, A),)
