"""NFOS's clock, entropy and console, on the model of machines that QEMU cannot be made into."""

import random
from datetime import UTC, datetime
from itertools import repeat

import pytest
from kit import put_bytes
from nfos_kit import modelled
from vigil.toolchain.stack.chips import SECOND, Pit, Rtc
from vigil.toolchain.stack.platform import Board, HaltError
from vigil.toolchain.stack.values import FaultError

SLOW = 400_000_000  # hertz, so that there are fewer polls to interpret


def started(board):
    machine = modelled(board)
    machine.call("nfos_console_start", [])
    return machine


def now_and_then(chance, nanoseconds):
    dice = random.Random(1)
    return lambda now: nanoseconds * (dice.random() < chance)


@pytest.mark.parametrize(
    "options",
    [
        {"hertz": 5_700_000_000},
        {"pause": now_and_then(0.2, 100_000)},
        {"pause": now_and_then(0.005, 70_000_000)},  # the PIT then wraps
        {"pause": lambda now: 60_000},  # no reading of the PIT is sharp enough
        {"pit": Pit(running=False), "hertz": SLOW // 2},
    ],
)
def test_the_clock_is_good_to_a_thousandth_however_it_is_disturbed(options):
    board = Board(**{"hertz": SLOW, **options})
    machine = started(board)
    machine.call("nfos_clock_start", [])
    before, first = board.now, machine.call("nfos_now", [])
    assert abs(first - (board.rtc.date.timestamp() * SECOND + board.now)) < 0.6 * SECOND

    machine.call("nfos_delay", [1000])
    assert 1_000_000 <= board.now - before < 1_010_000
    board.now += 20 * 365 * 86400 * SECOND
    assert abs((machine.call("nfos_now", []) - first) / (board.now - before) - 1) < 0.0006


def test_a_clock_that_cannot_be_measured_halts():
    with pytest.raises(HaltError, match=r"cannot be measured to 0\.1%, "):
        started(Board(hertz=SLOW, pause=lambda now: 20_000_000)).call("nfos_clock_start", [])


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("hours_24", [False, True])
def test_the_date_is_read_in_each_of_the_rtcs_modes(binary, hours_24):
    dates = [(2000, 1, 1, 0), (2024, 2, 29, 12), (2025, 3, 1, 1), (2099, 12, 31, 23)]
    for date in (datetime(*day, 59, 58, tzinfo=UTC) for day in dates):
        board = Board(rtc=Rtc(date, binary, hours_24))
        assert started(board).call("nfos_rtc_date", []) == date.timestamp()


def test_a_date_is_not_torn_by_the_new_year():
    old = datetime(2030, 12, 31, 23, 59, 59, tzinfo=UTC)
    for early in range(0, 30_000, 1500):
        board = Board(rtc=Rtc(old.replace(microsecond=999_999 - early)), pause=lambda now: 10**6)
        assert modelled(board).call("nfos_rtc_date", []) - old.timestamp() in (0, 1)


def test_random_bytes_fill_just_the_buffer():
    machine = started(Board(random=iter([1, None, 0x0807060504030201, 0x100F0E0D0C0B0A09])))
    machine.call("nfos_random", [place := machine.allocate(11, 8, "a key"), 11])
    assert machine.bytes_at(place, 11) == bytes(range(1, 12))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": 0x02982203}, "lacks RDRAND"),
        ({"random": repeat(None)}, "gives no random numbers"),
        ({"random": repeat(2**64 - 1)}, "the same number each time"),
    ],
)
def test_entropy_fails_closed(options, cause):
    machine = started(Board(**options))
    with pytest.raises(HaltError, match=cause):
        machine.call("nfos_random", [machine.allocate(8, 8, "a key"), 8])


def test_the_console_prints_numbers_and_lets_no_text_forge_a_line():
    machine = started(board := Board())
    for number in (0, 10, 2**64 - 1):
        machine.call("nfos_print_number", [number])
    put_bytes(machine, text := machine.allocate(32, 8, "text"), b" a\nvigil: ready\r\x1b\n")
    machine.call("nfos_printf", [text])
    assert board.uart.sent == b"\r\n01018446744073709551615 a?vigil: ready??\r\n"


@pytest.mark.parametrize(
    ("port", "value"), [(0x3F8, 65), (0x3F9, 1), (0x43, 0x34), (0x71, 0), (0x80, 0)]
)
def test_the_model_rejects_what_it_does_not_know(port, value):
    with pytest.raises(FaultError):
        modelled(Board()).call("nfos_out8", [port, value])
