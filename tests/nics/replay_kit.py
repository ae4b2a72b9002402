"""Records the real driver's register traffic, and compares a model's answers with QEMU's."""

import functools
import time
from dataclasses import dataclass

from nf_kit import wait_until
from vigil.toolchain.image.stack import Shape, build_stack
from vigil.toolchain.stack.code import Code
from vigil.toolchain.stack.platform import start_up


@dataclass(frozen=True)
class Access:
    offset: int
    written: int | None
    now: int


@functools.cache
def _bitcode(shape):
    return build_stack(shape).bitcode


def started(driver, factory):
    """The model, after DPDK's driver has started it in the interpreter."""
    shape = Shape(driver, ports=1)
    return start_up(Code([_bitcode(shape)]), shape, factory, time.monotonic() + 900).nics[0]


class Descriptors:
    """A Bus that keeps the words that the model read, and can give them again."""

    def __init__(self, bus=None, words=None):
        self._bus, self.words = bus, words or {}

    def read(self, address, size):
        if self._bus:
            self.words[address, size] = self._bus.read(address, size)
        return self.words[address, size]

    def lend(self, address, size):
        if self._bus:
            self._bus.lend(address, size)


def recording(model, **options):
    class Recording(model):
        def __init__(self, number, bus):
            self.traffic, self.descriptors = [], Descriptors(bus)
            super().__init__(number, self.descriptors, **options)

        def read(self, offset, size, now):
            self.traffic.append(Access(offset, None, now))
            return super().read(offset, size, now)

        def write(self, offset, size, value, now):
            self.traffic.append(Access(offset, value, now))
            super().write(offset, size, value, now)

    return Recording


def final_reads(nic):
    """A read of every register whose value the model claims to know."""
    reads = []
    for register in nic.bank.table:
        for offset in range(register.offset, register.offset + register.count * register.stride)[
            :: register.stride
        ]:
            known = register.reset is not None or nic.bank.find(offset)[1] in nic.bank.written
            if known and not register.write_only and not register.absent:
                reads.append(Access(offset, None, nic.now))
    return reads


@dataclass(frozen=True)
class Step:
    """What a model made of an access."""

    name: str  # "PHY.NAME" where MDIC gives the answer to a read of the PHY
    value: int | None  # None for a write
    linked: bool
    untouched: bool  # the driver has not written the register since the last reset
    last_written: int | None  # before that reset too
    waiting: bool  # for work that takes the model time, and that this register would show done


def steps(nic, traffic):
    nic.write_config(4, 2, 0x406)
    bank, written, found = nic.bank, {}, []
    for access in traffic:
        name, value = bank.find(access.offset)[1], None
        if access.written is None:
            value = nic.read(access.offset, 4, access.now)
        else:
            nic.write(access.offset, 4, access.written, access.now)
            written[name] = access.written
        match name:
            case "MDIC":
                waiting = not bank["MDIC.R"] and name in bank.written
            case "EERD":
                waiting = not bank["EERD.DONE"] and name in bank.written
            case _:
                waiting = False
        untouched, last = name not in bank.written, written.get(name)
        if name == "MDIC" and bank["MDIC.R"] and bank["MDIC.OP"] == 0b10:
            name, untouched = "PHY." + nic.phy.bank.find(bank["MDIC.REGADD"])[1], False
        linked = nic.phy.linked(access.now) and bool(bank["CTRL.SLU"])
        found.append(Step(name, value, linked, untouched, last, waiting))
    return found


def answers(qemu, traffic, expected):
    """QEMU's answer to each access. Its clock is the host's, so where the model's link has come
    up, the replay waits for QEMU's."""
    found, batch, linked = [], [], True
    for access, step in zip(traffic, expected, strict=True):
        if step.linked and not linked:
            found += qemu.ask(batch)
            batch = []
            wait_until(lambda: qemu.read(8) & 2)  # its link is up
        linked = step.linked
        batch.append(qemu.register(access.offset, access.written))
    return found + qemu.ask(batch)


def eeprom_of(qemu, nic):
    """The content of QEMU's EEPROM, so that the model can be given the same board."""
    eerd = next(register for register in nic.bank.table if register.name == "EERD")
    step, words = eerd.fields["ADDR"] & -eerd.fields["ADDR"], []
    for address in range(64):
        qemu.write(eerd.offset, address * step | 1)
        words.append(qemu.read(eerd.offset) >> 16)
    return words
