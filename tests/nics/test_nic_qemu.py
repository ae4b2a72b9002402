"""The e1000 models against QEMU's devices: the real driver's start-up, and then frames."""

import random
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pytest
import qtest_kit
import replay_kit
from nf_kit import wait_until
from nic_kit import DEPARTURES, RS, holds
from qemu_excuses import excused
from vigil.toolchain.nics.e1000 import Intel82540, Intel82574

MODELS = {"e1000": Intel82540, "e1000e": Intel82574}
BURST, FRAMES, GUARD = 24, 600, b"\xee" * 8
# QEMU's e1000e parses what it sends. It drops a frame whose IP header has an impossible length,
# and fills in an IPv6 payload length of zero.
KINDS = ("0800 45", "8100 0007 0800 45", "86dd 60000000 0006 3b", "88b5")


@dataclass
class Replay:
    device: str
    words: list
    nic: object  # the model, as the driver left it
    running: object
    traffic: list
    steps: list = None
    answers: list = None

    def through(self, model):
        bus = replay_kit.Descriptors(words=self.nic.descriptors.words)
        return replay_kit.steps(model(0, bus, words=self.words), self.traffic)

    @contextmanager
    def qemu(self):
        """The device, after the same traffic, and its answers."""
        with qtest_kit.started(self.device, self.running.rx.address) as qemu:
            qemu.map_registers()
            words = self.nic.descriptors.words.items()
            qemu.ask([f"writeq {at} {word}" for (at, size), word in words if size == 8])
            yield qemu, replay_kit.answers(qemu, self.traffic, self.steps)

    def differences(self, steps):
        found = set()
        for step, answer in zip(steps, self.answers, strict=True):
            if step.value is not None:
                bits = step.value ^ answer
                for mask in excused(self.device, step, answer).values():
                    bits &= ~mask
                found |= {(step.name, hex(bits))} if bits else set()
        return found


@pytest.fixture(scope="module", params=MODELS)
def replay(request):
    device, model = request.param, MODELS[request.param]
    with qtest_kit.started(device) as qemu:
        qemu.map_registers()
        words = replay_kit.eeprom_of(qemu, model(0, None))
    nic = replay_kit.started("e1000", replay_kit.recording(model, words=words))
    made = Replay(device, words, nic, nic.running(), nic.traffic + replay_kit.final_reads(nic))
    made.steps = made.through(model)
    with made.qemu() as (_, made.answers):
        return made


def test_every_read_agrees(replay):
    assert replay.differences(replay.steps) == set()
    reads = [step for step in replay.steps if step.value is not None]
    assert len(reads) > 2000
    assert {"STATUS", "PHY.STATUS"} <= {step.name for step in reads if step.linked}


def test_the_driver_needs_just_the_listed_exceptions(replay):
    assert {found.name for found in replay.nic.departures} == DEPARTURES[MODELS[replay.device]]


def altered(table, name, **changes):
    return [replace(entry, **changes) if entry.name == name else entry for entry in table]


def wrong_models(model):
    """By the register that gives each away, on the 82540 and on the 82574."""

    class WrongResetValue(model):
        registers = altered(model.registers, "RXCSUM", reset=0x80)

    class WrongPhy(model):
        phy_registers = altered(model.phy_registers, "ID2", reset=0x0C21)

    class ForgetsWrites(model):
        registers = altered(model.registers, "VET", writable="", self_clearing="X:0-15", reset=0)

    class WrongEeprom(model):
        def __init__(self, number, bus, words):
            super().__init__(number, bus, words=[*words[:9], words[9] ^ 0x100, *words[10:]])

    class LinkNeverUp(model):
        def _read_status(self):
            super()._read_status()
            self.bank["STATUS.LU"] = 0

    return {
        "RXCSUM": WrongResetValue,
        "PHY.ID2": WrongPhy,
        "VET": ForgetsWrites,
        "EECD" if model is Intel82540 else "EERD": WrongEeprom,
        "STATUS": LinkNeverUp,
    }


def test_a_wrong_model_disagrees(replay):
    for register, wrong in wrong_models(MODELS[replay.device]).items():
        assert {name for name, _ in replay.differences(replay.through(wrong))} == {register}


def frames(count, longest):
    """Unicast, multicast, broadcast and tagged ones, of the least, the greatest and any length."""
    draw = random.Random(1)
    for at in range(count):
        length = {0: 60, 1: longest, 2: 1514, 3: 2049}.get(at % 200) or draw.randrange(60, 300)
        target = (b"\x02" + draw.randbytes(5), b"\x01" + draw.randbytes(5), b"\xff" * 6)[at % 3]
        header = target + draw.randbytes(6) + bytes.fromhex(KINDS[at % 4])
        yield header + draw.randbytes(length - len(header))


def bursts(items):
    items = list(enumerate(items))
    return (items[at : at + BURST] for at in range(0, len(items), BURST))


def descriptor(qemu, ring, number):
    at = ring.address + 16 * (number % ring.count)
    return qemu.ask([f"readq {at}", f"readq {at + 8}"])


def is_done(qemu, ring, number, status):
    offset, size = status
    return qemu.peek(ring.address + 16 * (number % ring.count) + offset, size)[0] & 1


def put(qemu, ring, number, low, high):
    at = ring.address + 16 * (number % ring.count)
    qemu.ask([f"writeq {at} {low}", f"writeq {at + 8} {high}"])


def receive(qemu, running, sent):
    """What is wrong with a frame or a write-back, if anything. It reuses the driver's buffers."""
    ring, format = running.rx, running.format
    buffers = [descriptor(qemu, ring, index)[0] for index in range(ring.count - 1)]
    buffers.append(min(buffers) - running.buffer_bytes)  # the driver kept its last one back
    put(qemu, ring, ring.count - 1, buffers[-1], 0)
    for burst in bursts(sent):
        for number, frame in burst:
            qemu.poke(buffers[number % ring.count] + len(frame), GUARD)
            qemu.inject(frame)
        last = burst[-1][0]
        wait_until(lambda last=last: is_done(qemu, ring, last, format.rx_status))
        for number, frame in burst:
            buffer = buffers[number % ring.count]
            if not holds(format.received, buffer, *descriptor(qemu, ring, number), len(frame)):
                return f"the write-back for frame {number}"
            if qemu.peek(buffer, len(frame) + len(GUARD)) != frame + GUARD:
                return f"the bytes of frame {number}"
            put(qemu, ring, number, buffer, 0)
        qemu.write(ring.tail_register, last % ring.count)
    return None


def test_frames_come_in_as_the_format_says_across_the_wrap(replay):
    running = replay.running
    assert running.rx.count < FRAMES and holds(running.format.armed, 0)
    with replay.qemu() as (qemu, _):
        assert receive(qemu, running, frames(FRAMES, running.longest_frame)) is None


@pytest.mark.parametrize(
    ("field", "value", "wrong"),
    [
        ("RCTL.SECRC", 0, "the write-back for frame 0"),
        ("CTRL.VME", 1, "the write-back for frame 1"),
    ],
)
def test_a_setting_that_the_model_rejects_does_change_frames(replay, field, value, wrong):
    name, part = field.split(".")
    register = next(entry for entry in replay.nic.bank.table if entry.name == name)
    mask = register.fields[part]
    with replay.qemu() as (qemu, _):
        qemu.write(register.offset, qemu.read(register.offset) & ~mask | mask * value)
        assert receive(qemu, replay.running, frames(4, 1518)) == wrong


def test_frames_go_out_as_the_format_says_across_the_wrap(replay):
    ring, format = replay.running.tx, replay.running.format
    short = [bytes(range(length)) for length in (format.shortest_send, 59)]
    with replay.qemu() as (qemu, _):
        buffers = [descriptor(qemu, replay.running.rx, index)[0] for index in range(BURST)]
        for burst in bursts([*frames(FRAMES, format.longest_send), *short]):
            last, asked = burst[-1][0], {}
            for buffer, (number, frame) in zip(buffers, burst, strict=False):
                high = 0x23 << 24 | 1 << 20 | len(frame) | RS * (number % 5 == 0 or number == last)
                assert holds(format.sends, high, len(frame))
                asked[number] = high
                qemu.poke(buffer, frame)
                put(qemu, ring, number, buffer, high)
            qemu.write(ring.tail_register, (last + 1) % ring.count)
            for _, frame in burst:
                assert qemu.capture() in (frame, frame.ljust(60, b"\0"))
            wait_until(lambda last=last: is_done(qemu, ring, last, format.tx_status))
            for number, high in asked.items():
                after = descriptor(qemu, ring, number)[1]
                assert holds(format.sent, after) or (
                    after == high and not holds(format.reports, high)
                )
