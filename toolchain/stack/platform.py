"""The model of the machine and of nfos/trusted/machine.h, on which start-up is run."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from vigil.toolchain.image.console import FATAL
from vigil.toolchain.image.stack import Shape
from vigil.toolchain.nics.interface import Nic, RejectedError
from vigil.toolchain.nics.models import Factory
from vigil.toolchain.stack.chips import Pit, Rtc, Uart
from vigil.toolchain.stack.code import Code
from vigil.toolchain.stack.concrete import Concrete
from vigil.toolchain.stack.contracts import any_nf, bearssl
from vigil.toolchain.stack.contracts.debts import INNER_PORTS
from vigil.toolchain.stack.contracts.link import RATE
from vigil.toolchain.stack.layouts import View
from vigil.toolchain.stack.machine import pointer
from vigil.toolchain.stack.values import JUNK, Block, FaultError, Pointer, Value
from vigil.toolchain.values import SECOND

_PORT_NANOSECONDS = 1000
_FEATURES = sum(1 << bit for bit in (0, 1, 9, 13, 19, 20, 23, 25, 30))  # x86-64-v2, AES, RDRAND
_NONE, _LARGEST_ALIGNMENT = 0xFFFF_FFFF, 2 << 20
_COMMAND, _ENABLED = 4, 0x0406  # memory, bus master, and no interrupts


class HaltError(FaultError):
    """The kernel gave up, for the cause that it printed."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"halts: {cause}")
        self.cause = cause


class _ArrivedError(Exception):
    pass


def _random_numbers() -> Iterator[int | None]:
    """RDRAND may have none ready, so each comes at the second try."""
    for at in count():
        yield from (None, int.from_bytes(hashlib.sha256(str(at).encode()).digest()[:8]))


@contextmanager
def _as_fault() -> Iterator[None]:
    try:
        yield
    except RejectedError as rejected:
        raise FaultError(str(rejected)) from rejected


@dataclass
class Board:
    """Each method whose name begins with `nfos_` stands for that function. Only ports and waits
    take time, so a driver that needs a delay must ask for one."""

    uart: Uart = field(default_factory=Uart)
    pit: Pit = field(default_factory=Pit)
    rtc: Rtc = field(default_factory=Rtc)
    hertz: int = 2_594_000_000
    features: int = _FEATURES
    random: Iterator[int | None] = field(default_factory=_random_numbers)
    pause: Callable[[int], int] = lambda now: 0  # nanoseconds lost before a port is reached
    now: int = 0
    nics: dict[int, Nic] = field(default_factory=dict)  # by their places
    bars: dict[int, Block] = field(default_factory=dict)

    def attach(self, m: Concrete) -> None:
        m.hooks |= {name: getattr(self, name) for name in dir(self) if name.startswith("nfos_")}

    @property
    def console(self) -> str:
        return self.uart.sent.decode(errors="replace").replace("\r\n", "\n")

    def _chip(self, port: int) -> Uart | Pit | Rtc:
        self.now += _PORT_NANOSECONDS + self.pause(self.now)
        for chip in (self.uart, self.pit, self.rtc):
            if port in chip.ports:
                return chip
        raise FaultError(f"uses the port {port:#x}, where the machine's model has nothing")

    def nfos_in8(self, m: Concrete, port: Value) -> int:
        return self._chip(at := m.constant(port)).read(at, self.now)

    def nfos_out8(self, m: Concrete, port: Value, value: Value) -> None:
        self._chip(at := m.constant(port)).write(at, m.constant(value), self.now)

    def nfos_cycles(self, m: Concrete) -> int:
        return self.now * self.hertz // SECOND

    def nfos_wait_until(self, m: Concrete, cycles: Value) -> None:
        self.now = max(self.now, -(-m.constant(cycles) * SECOND // self.hertz))

    def nfos_rdrand(self, m: Concrete, place: Value) -> int:
        if not self.features & 1 << 30:
            raise FaultError("runs RDRAND on a processor that lacks it")
        m.store(place, 8, (value := next(self.random)) or 0, 8)
        return int(value is not None)

    def nfos_features(self, m: Concrete) -> int:
        return self.features

    def nfos_run_constructors(self, m: Concrete) -> None:
        for name in m.code.constructors():
            m.call(name, [])

    def nfos_halt(self, m: Concrete) -> None:
        raise HaltError(self.console.rpartition(f"\n{FATAL}")[2].strip())

    def nfos_allocate(self, m: Concrete, size: Value, alignment: Value) -> Pointer:
        align = m.constant(alignment)
        if align.bit_count() != 1 or not 8 <= align <= _LARGEST_ALIGNMENT:
            raise FaultError(f"asks for memory with an alignment of {align}")
        callers = (frame.routine.name for frame in reversed(m.frames))
        helpers = ("rte_zmalloc", "rte_memzone", "rte_eth_dma_zone", "vig_allocate")
        owner = next((name for name in callers if not name.startswith(helpers)), "start-up")
        return m.allocate(m.constant(size), align, f"memory that {owner} allocated")

    def nfos_pci_next(self, m: Concrete, place: Value) -> int:
        return min((at for at in self.nics if at >= m.constant(place)), default=_NONE)

    def _nic(self, m: Concrete, place: Value) -> Nic:
        if (nic := self.nics.get(m.constant(place))) is None:
            raise FaultError("uses a place on the PCI bus that has no NIC")
        return nic

    def nfos_pci_read(self, m: Concrete, place: Value, offset: Value) -> int:
        with _as_fault():
            return self._nic(m, place).read_config(m.constant(offset), 4)

    def nfos_pci_map(self, m: Concrete, place: Value, bar: Value) -> Pointer:
        nic, at = self._nic(m, place), m.constant(place)
        if m.constant(bar):
            return Pointer(Block(f"a BAR of the {nic.name} that has no model", 0), 0)
        label, registers = f"the registers of the {nic.name}", _Registers(self, m, nic)
        block = Block(label, nic.bar_bytes, nic.bar_bytes, device=registers)
        return Pointer(self.bars.setdefault(at, block), 0)

    def nfos_pci_enable(self, m: Concrete, place: Value) -> None:
        with _as_fault():
            nic = self._nic(m, place)
            nic.write_config(_COMMAND, 2, nic.read_config(_COMMAND, 2) | _ENABLED)


@dataclass(frozen=True)
class _Registers:
    board: Board
    machine: Concrete
    nic: Nic

    def load(self, offset: int, size: int) -> Value:
        with _as_fault():
            return self.nic.read(offset, size, self.board.now // 1000)

    def store(self, offset: int, size: int, value: Value) -> None:
        with _as_fault():
            self.nic.write(offset, size, self.machine.constant(value), self.board.now // 1000)


@dataclass(frozen=True)
class Started:
    machine: Concrete
    nics: list[Nic]
    bars: list[Block]
    arguments: Sequence[Value]  # of vig_run


def start_up(code: Code, shape: Shape, model_factory: Factory, deadline: float) -> Started:
    """Runs vig_main up to the entry of vig_run, but for vig_configure."""
    m, board = Concrete(code, deadline), Board()
    board.attach(m)
    m.hooks |= bearssl.HOOKS
    any_nf.define_names(code, shape.wrapped)
    code.refuse_definitions([*m.hooks, *code.blocks, "vig_inner"])
    code.refuse_weak_names("vig_inner")
    # Two functions on each bus, as on a card with two ports.
    places = [(1 + at // 2) << 8 | at % 2 for at in range(shape.nics)]
    board.nics = {place: model_factory(at, m) for at, place in enumerate(places)}

    unread = [Pointer(Block("the boot information, outside vig_configure", 0), 0)]

    def configure(_: Concrete, info: Value, place: Value) -> None:
        if not unread or info != unread.pop():
            raise FaultError("does not give vig_configure the boot information, and once")
        boot = View(pointer(place), code.layouts.of_type("vig_boot"))
        m.fill(place, JUNK, boot.size)  # but for the fields that configure.py checks
        ports = INNER_PORTS if shape.wrapped else 0
        for name, value in {"inner_ports": ports, "link_rate": RATE, "unproved_nics": 0}.items():
            m.store(boot[name].pointer, boot[name].size, value)
        for name in ("link_key", "link_boot", "link_hello") if shape.link else ():
            m.scramble(boot[name].pointer, boot[name].size)

    def arrive(_: Concrete, *arguments: Value) -> None:
        raise _ArrivedError(*arguments)

    m.hooks |= {"vig_configure": configure, "vig_run": arrive}
    try:
        m.call("vig_main", unread.copy())
    except _ArrivedError as arrived:
        del m.hooks["vig_run"]
        if unread:
            raise FaultError("start-up does not call vig_configure") from None
        if unused := [nic.name for place, nic in board.nics.items() if place not in board.bars]:
            raise FaultError(f"start-up leaves a {unused[0]} unused") from None
        bars = [board.bars[place] for place in places]
        return Started(m, list(board.nics.values()), bars, arrived.args)
    raise FaultError("vig_main returns")
