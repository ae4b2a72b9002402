"""The machine that runs start-up, in which every value is known."""

from __future__ import annotations

from bisect import bisect_right, insort

from vigil.toolchain.nics.interface import RejectedError
from vigil.toolchain.stack.code import Code
from vigil.toolchain.stack.machine import Frame, Machine, pointer
from vigil.toolchain.stack.values import (
    JUNK,
    Block,
    FaultError,
    Number,
    Piece,
    Pointer,
    Value,
    clear,
    joined,
    number,
    pieces,
    repeated,
    with_gaps,
)
from vigil.validator.terms import Term, unknown

_FIRST_ADDRESS = 0x1_F000_0000  # so that both halves of an address matter
_GAP = 1 << 20  # so that an address that is reckoned wrongly lands in no other block


class Concrete(Machine):
    """It is also the Bus of the NICs' models."""

    def __init__(self, code: Code, deadline: float) -> None:
        super().__init__(code, {}, deadline)
        self._placed: list[Block] = []  # by address
        self._unknowns = 0
        self.allocated: set[Block] = set()
        self.written: set[Block] = set()

    def allocate(self, size: int, align: int, label: str) -> Pointer:
        """Zeroed memory that a NIC may be given."""
        block = Block(label, size, align, zeroed=True)
        self.allocated.add(block)
        self.address(Pointer(block, 0))
        return Pointer(block, 0)

    def place(self, block: Block, address: int) -> None:
        """Puts a block below all that `address` gives out, where no other is."""
        block.address = address
        insort(self._placed, block, key=lambda placed: placed.address)

    def bytes_at(self, place: Value, size: int) -> bytes:
        return bytes(self.constant(self.load(pointer(place).plus(at), 1)) for at in range(size))

    def decide(self, condition: Term) -> bool:
        return bool(self.constant(condition.lo if condition.is_const else condition))

    def require(self, condition: Term, message: str) -> None:
        if not self.decide(condition):
            raise FaultError(message)

    def fence(self) -> None:
        pass

    def at_loop(self, frame: Frame, head: int) -> None:
        pass

    def renew(self, block: Block, alive: bool) -> None:
        block.alive, block.cells = alive, {}

    def address(self, value: Value) -> Value:
        """Each block is aligned as it asked to be, and no better."""
        if not isinstance(value, Pointer):
            return value
        block = value.block
        if not block.address:
            last = self._placed[-1] if self._placed else None
            start = max(last.address + last.size + _GAP if last else 0, _FIRST_ADDRESS)
            block.address = (-(-start // block.align) | 1) * block.align
            self._placed.append(block)
        return block.address + value.offset

    def pointer_at(self, value: Value) -> Value:
        if isinstance(value, int):
            at = bisect_right(self._placed, value, key=lambda block: block.address) - 1
            if at >= 0 and value - (block := self._placed[at]).address <= block.size:
                return Pointer(block, value - block.address)
        return value

    def _reach(self, place: Value, size: int, align: int, writes: bool) -> tuple[Block, int]:
        block, offset = place if type(place) is Pointer else pointer(place)
        assert isinstance(offset, int)
        if not 0 <= offset <= block.size - size:
            verb = "writes" if writes else "reads"
            raise FaultError(f"{verb} {size} bytes at {offset} in {block}, which has {block.size}")
        if not block.alive:
            raise FaultError(f"uses {block} after its life has ended")
        if align > 1 and not block.is_aligned(offset, align):
            raise FaultError(f"needs an alignment of {align}, at {offset} in {block}")
        if block.lent and block.lent.find(1, offset, offset + size) >= 0:
            raise FaultError(f"uses bytes of {block} that are a NIC's, or another part's")
        if writes:
            if not block.writable:
                raise FaultError(f"writes to {block}, which is constant")
            if block.address or block.zeroed:
                self.written.add(block)
        return block, offset

    def _pieces(self, block: Block, start: int, size: int) -> list[Piece]:
        if block.device:
            raise FaultError(f"reaches {block} with an access that is not volatile")
        found = pieces(block.cells, start, start + size)
        return with_gaps(found, start, start + size, 0 if block.zeroed else JUNK)

    def load(self, place: Value, size: int, align: int = 1, volatile: bool = False) -> Value:
        block, offset = self._reach(place, size, align, False)
        cell = block.cells.get(offset)
        if cell and cell[0] == size:
            return cell[1]
        if block.device and volatile:
            return block.device.load(offset, size)
        if block.zeroed and not block.device and not pieces(block.cells, offset, offset + size):
            return 0
        return joined(self._pieces(block, offset, size))

    def store(
        self, place: Value, size: int, value: Value, align: int = 1, volatile: bool = False
    ) -> None:
        block, offset = self._reach(place, size, align, True)
        cell = block.cells.get(offset)
        if cell and cell[0] == size:
            block.cells[offset] = size, value
        elif block.device and volatile:
            block.device.store(offset, size, value)
        else:
            self._put(block, offset, size, [(offset, size, value)])

    def _put(self, block: Block, start: int, size: int, parts: list[Piece]) -> None:
        if block.device:
            raise FaultError(f"reaches {block} with an access that is not volatile")
        clear(block.cells, start, start + size)
        for at, length, value in parts:
            block.cells[at] = length, value

    def copy(self, target: Value, source: Value, size: Number, may_overlap: bool) -> None:
        if count := self.constant(size):
            (giver, start), (taker, at) = (
                self._reach(source, count, 1, False),
                self._reach(target, count, 1, True),
            )
            if giver is taker and 0 < abs(at - start) < count and not may_overlap:
                raise FaultError("copies between ranges that overlap")
            parts = self._pieces(giver, start, count)
            self._put(taker, at, count, [(p - start + at, n, value) for p, n, value in parts])

    def fill(self, target: Value, byte: Value, size: Number) -> None:
        if count := self.constant(size):
            block, at = self._reach(target, count, 1, True)
            implied = byte == 0 and block.zeroed
            self._put(block, at, count, [] if implied else repeated(at, at + count, byte))

    def differs(self, first: Value, second: Value, size: Number) -> Value:
        a, b = (self.bytes_at(side, self.constant(size)) for side in (first, second))
        return (a > b) - (a < b) & 0xFFFFFFFF

    def require_set(self, place: Value, size: Number) -> None:
        for at in range(self.constant(size)):
            number(self.load(pointer(place).plus(at), 1))

    def scramble(self, place: Value, size: int) -> None:
        for at in range(size):
            self._unknowns += 1
            self.store(pointer(place).plus(at), 1, unknown(f"byte {self._unknowns}", 0, 255))

    def _for_dma(self, address: int, size: int) -> tuple[Block, int]:
        found = self.pointer_at(address)
        if isinstance(found, Pointer) and found.block in self.allocated and found.block.alive:
            offset = self.constant(found.offset)
            if offset + size <= found.block.size:
                return found.block, offset
        raise RejectedError(f"DMA to {size} bytes at {address:#x}, which the driver does not own")

    def read(self, address: int, size: int) -> int:
        parts = self._pieces(*self._for_dma(address, size), size)
        return self.constant(joined([(at, n, self.address(value)) for at, n, value in parts]))

    def lend(self, address: int, size: int) -> None:
        block, offset = self._for_dma(address, size)
        block.lent = block.lent or bytearray(block.size)
        block.lent[offset : offset + size] = b"\1" * size
