"""The descriptor formats, bit by bit, against words put together as the datasheets draw them."""

import pytest
from nic_kit import RS, holds
from vigil.toolchain.nics.formats import E1000, IXGBE
from vigil.validator.terms import unknown

SENDS = {
    E1000: lambda length: 0x23 << 24 | 1 << 20 | length,
    IXGBE: lambda length: length << 46 | 0x23 << 24 | 3 << 20 | length,
}
RECEIVED = {E1000: 3 << 32 | 100, IXGBE: 100 << 32 | 3}
both = pytest.mark.parametrize("format", [E1000, IXGBE], ids=["e1000", "ixgbe"])


def free_bits(test, word):
    assert test(word)
    return sum(1 << bit for bit in range(64) if test(word ^ 1 << bit))


@both
def test_only_the_request_for_a_report_is_free_in_a_transmit_descriptor(format):
    word = SENDS[format](100)
    assert free_bits(lambda high: holds(format.sends, high, 100), word) == RS
    assert holds(format.reports, word | RS) and not holds(format.reports, word)


@both
def test_the_lengths_that_may_be_sent(format):
    lengths = (0, 16, 17, format.longest_send, format.longest_send + 1)
    found = [holds(format.sends, SENDS[format](length), length) for length in lengths]
    assert found == [False, False, True, True, False]


@both
def test_a_write_back_fixes_only_the_length_and_that_the_frame_is_done(format):
    free = free_bits(lambda high: holds(format.received, 64, 64, high, 100), RECEIVED[format])
    assert ~free % 2**64 == {E1000: 3 << 32 | 0xFFFF, IXGBE: 0xFFFF << 32 | 3}[format]
    assert holds(format.received, 64, 7, RECEIVED[format], 100) == (format is IXGBE)
    assert ~free_bits(lambda high: holds(format.sent, high), 1 << 32) % 2**64 == 1 << 32


@both
def test_the_status_that_a_driver_polls_tells_done_from_not_done(format):
    def status(place, high):
        offset, size = place
        return high >> 8 * (offset - 8) & (1 << 8 * size) - 1

    assert holds(format.armed, 0) and not holds(format.armed, RECEIVED[format])
    assert status(format.rx_status, RECEIVED[format]) == 3
    assert status(format.tx_status, SENDS[format](100)) & 1 == 0
    assert status(format.tx_status, 1 << 32) == 1


@both
def test_unknown_words_give_open_conditions(format):
    word, length = unknown("word", 0, 2**64 - 1), unknown("length", 0, 65535)
    for condition in (format.armed(word), format.sends(word, length), format.sent(word)):
        assert (condition.lo, condition.hi) == (0, 1)
