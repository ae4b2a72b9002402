"""The module in an 82599's SFP+ cage, and the I2C wires on which the driver reads its ROM."""

from collections.abc import Generator, Mapping

from vigil.toolchain.nics.registers import require
from vigil.toolchain.nics.sources import MODEL, memory

# Bytes of the ROM, by address (SFF-8472 table 4-1, from memory). The others are zero.
Module = Mapping[int, int]
DIRECT_ATTACH: Module = {0: 0x03, 8: 0x04}

_ROM = 0xA0
_TIMING = memory("I2C 6.1, standard mode")
_PHASE_MICROSECONDS = 4

# Yields the level that the module leaves on the data wire, and is sent the level that was clocked.
_Talk = Generator[int, int, int]


class Wires:
    def __init__(self, module: Module | None) -> None:
        self._module = module
        self._clock = self._driven = self._answer = 1
        self._last_edge = -_PHASE_MICROSECONDS
        self._talk: _Talk | None = None
        self._sampled: int | None = None
        self._pointer = 0

    @property
    def data(self) -> int:
        return self._driven & self._answer  # either side can pull it low

    def drive(self, clock: int, data: int, now: int) -> None:
        before, self._driven = self.data, data
        if clock != self._clock:
            require(self.data == before, "I2C's data changes with its clock", _TIMING)
            slow = now - self._last_edge >= _PHASE_MICROSECONDS
            require(slow, "I2C's clock runs too fast", _TIMING)
            self._clock, self._last_edge = clock, now
            if clock:
                self._sampled = self.data
            elif self._talk and self._sampled is not None:
                self._step(self._talk, self._sampled)
        elif clock and self.data != before:  # a start if it falls, a stop if it rises
            self._talk = self._converse(self._module) if self._module and before else None
            self._sampled = None
            self._answer = next(self._talk) if self._talk else 1

    def _step(self, talk: _Talk, bit: int) -> None:
        try:
            self._answer = talk.send(bit)
        except StopIteration:
            self._talk, self._answer = None, 1

    def _converse(self, module: Module) -> _Talk:
        address = yield from _listen()
        if address & ~1 != _ROM:
            return 0
        yield 0
        if not address & 1:
            self._pointer = yield from _listen()
            yield 0
            yield from _listen()
            require(False, "the driver writes to the module's ROM", MODEL)
        while True:
            byte, self._pointer = module.get(self._pointer, 0), (self._pointer + 1) % 256
            for position in reversed(range(8)):
                yield byte >> position & 1
            if (yield 1):  # not acknowledged: the driver wants no more
                return 0


def _listen() -> _Talk:
    byte = 0
    for _ in range(8):
        byte = byte << 1 | (yield 1)
    return byte
