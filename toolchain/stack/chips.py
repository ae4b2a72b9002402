"""Models of the PC's UART, interval timer and real-time clock, as far as NFOS may use them.

Each rejects what it does not know. `now` is in nanoseconds since the machine started.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from vigil.toolchain.stack.values import FaultError
from vigil.toolchain.values import SECOND


def _unknown(what: str, port: int) -> FaultError:
    return FaultError(f"uses the {what} in a way that its model does not know, at port {port:#x}")


@dataclass
class Uart:
    """A PC16550D at COM1, which is always ready to send."""

    ports = range(0x3F8, 0x3FE)
    sent: bytearray = field(default_factory=bytearray)
    _line: int = 0
    _divisor: list[int] = field(default_factory=lambda: [0, 0])

    def read(self, port: int, now: int) -> int:
        if port == 0x3FD:
            return 0x60
        raise _unknown("UART", port)

    def write(self, port: int, value: int, now: int) -> None:
        if port == 0x3FB:
            self._line = value
        elif port <= 0x3F9 and self._line & 0x80:
            self._divisor[port - 0x3F8] = value
        elif port == 0x3F8:
            if (self._line, self._divisor) != (0x03, [1, 0]):
                raise FaultError("sends on the UART, which is not set to 115200 baud, 8N1")
            self.sent.append(value)
        elif (port, value) not in ((0x3F9, 0), (0x3FA, 0x07), (0x3FC, 0x03)):  # none interrupts
            raise _unknown("UART", port)


@dataclass
class Pit:
    """Channel 0 of an 8254, in mode 0. One that is not `running` has had its clock stopped."""

    ports = (0x40, 0x43)
    running: bool = True
    _written: list[int] | None = None
    _started: int = 0
    _latched: list[int] = field(default_factory=list)

    def read(self, port: int, now: int) -> int:
        if port != 0x40 or not self._latched:
            raise _unknown("PIT", port)
        return self._latched.pop(0)

    def write(self, port: int, value: int, now: int) -> None:
        loaded = self._written is not None and len(self._written) == 2
        if (port, value) == (0x43, 0x30):
            self._written, self._latched = [], []
        elif port == 0x40 and self._written is not None and not loaded:
            self._written.append(value)
            self._started = now
        elif (port, value) == (0x43, 0xC2) and self._written and loaded and not self._latched:
            ticks = (now - self._started) * 105_000_000 // (88 * SECOND) * self.running
            count = int.from_bytes(self._written, "little") - max(ticks - 1, 0)
            status = 0x30 | (count <= 0) << 7 | (ticks == 0) << 6  # ran out; not yet loaded
            self._latched = [status, count & 0xFF, count >> 8 & 0xFF]
        else:
            raise _unknown("PIT", port)


@dataclass
class Rtc:
    """An MC146818A, which showed `date` when the machine started."""

    ports = (0x70, 0x71)
    date: datetime = datetime(2032, 2, 29, 23, 59, 58, 700_000, UTC)
    binary: bool = False
    hours_24: bool = True
    _selected: int | None = None

    def write(self, port: int, value: int, now: int) -> None:
        if port != 0x70:
            raise FaultError("writes to the real-time clock")
        self._selected = value

    def read(self, port: int, now: int) -> int:
        date = self.date + timedelta(microseconds=now // 1000)
        hour = date.hour if self.hours_24 else date.hour % 12 or 12
        time = {0: date.second, 2: date.minute, 4: hour, 7: date.day, 8: date.month}
        numbers = {**time, 9: date.year % 100}
        registers = {at: n if self.binary else int(str(n), 16) for at, n in numbers.items()}
        registers[4] |= (not self.hours_24 and date.hour >= 12) << 7
        registers[10] = 0x26 | (date.microsecond >= 1_000_000 - 244) << 7  # an update is near
        registers[11] = self.binary << 2 | self.hours_24 << 1
        if port != 0x71 or self._selected not in registers:
            raise _unknown("real-time clock", port)
        return registers[self._selected]
