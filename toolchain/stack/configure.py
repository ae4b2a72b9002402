"""Runs vig_configure, the part of start-up that depends on the NFs and on the user's text."""

import os
import struct
from collections.abc import Sequence

from vigil.toolchain.image.stack import Box, Shape, nf_side
from vigil.toolchain.program import Program
from vigil.toolchain.stack.code import Code
from vigil.toolchain.stack.concrete import Concrete
from vigil.toolchain.stack.contracts.debts import INNER_PORTS
from vigil.toolchain.stack.contracts.link import RATE
from vigil.toolchain.stack.intrinsics import MEMORY_FUNCTIONS
from vigil.toolchain.stack.layouts import Layout, View, array, scalar
from vigil.toolchain.stack.machine import pointer
from vigil.toolchain.stack.operations import signed
from vigil.toolchain.stack.platform import Board, HaltError
from vigil.toolchain.stack.shared_types import declared_layouts
from vigil.toolchain.stack.values import WORD, Block, FaultError, Pointer, Value, number
from vigil.validator.bits import ones
from vigil.validator.errors import InputError, UndecidedError
from vigil.validator.terms import unknown

_END, _COMMAND_LINE, _MODULE = 0, 1, 3
_FIRST_MODULE, _PAGE = 0x200_0000, 4096
_STEPS = ("nf_process", "nf_init", "nf_tick", "nf_control", "nf_prefetch", "nf_fetch")
_KEY_BYTES = 32
MOST_TABLE_BYTES = 16 << 10


def shortened(modules: Sequence[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    """With each long table cut to its first lines, since a row takes some 20,000 instructions.

    The report then names the assumption `long-tables`.
    """
    kept = []
    for words, data in modules:
        if words.startswith("table ") and len(data) > MOST_TABLE_BYTES:
            end = data.rfind(b"\n", 0, MOST_TABLE_BYTES) + 1
            data = data[: end + end % 2 * (data[end] == 0)]  # UTF-16 may end a line with a zero
        kept.append((words, data))
    return kept


class _Machine(Concrete):
    counters: set[Block] | None = None  # once they are being printed

    def _reach(self, place: Value, size: int, align: int, writes: bool) -> tuple[Block, int]:
        block, offset = super()._reach(place, size, align, writes)
        if self.counters is not None and not any(block in it.locals for it in self.frames):
            if writes:
                raise FaultError(f"writes to {block} as it prints the counters")
            if block.writable and block not in self.counters:
                raise FaultError(f"reads {block}, which may change, as it prints the counters")
        return block, offset


def _print_counters(m: _Machine) -> None:
    """The loop's proof takes this call to do nothing, at any time. One run stands for all, since it
    may read only constants, and totals of which it is told nothing."""
    m.counters = set()
    for name in m.code.variables_called("vig_counter_"):
        total = pointer(m.code.symbol(name))
        m.counters.add(total.block)
        total.block.cells = {0: (WORD, unknown(name, 0, ones(64)))}
    harmless = (m.code.named(name, "nfos/console.c") for name in ("send_byte", "nfos_print_number"))
    m.hooks = MEMORY_FUNCTIONS | {name: lambda _, value: number(value) for name in harmless if name}
    m.call("vig_print_nf_counters", [])


def _too_early(m: Concrete, *arguments: Value) -> None:
    raise FaultError("runs a step of an NF before the loop has started")


def _on_the_bus(m: Concrete, *arguments: Value) -> None:
    raise FaultError("vig_configure uses the PCI bus, which is the rest of start-up's")


def _constant(label: str, data: bytes, align: int) -> Block:
    block = Block(label, len(data), align, zeroed=True, writable=False)
    block.cells = {at: (1, byte) for at, byte in enumerate(data)}
    return block


def _tag(kind: int, body: bytes) -> bytes:
    return struct.pack("<II", kind, 8 + len(body)) + body + bytes(-len(body) % 8)


def boot_information(
    m: Concrete, command_line: str, modules: Sequence[tuple[str, bytes]]
) -> Pointer:
    """As a Multiboot2 loader leaves it, with only the tags that the stack reads."""
    tags, address = [_tag(_COMMAND_LINE, os.fsencode(command_line) + b"\0")], _FIRST_MODULE
    for words, data in modules:
        start = address if data else 0  # as GRUB does
        if data:
            m.place(_constant(f"the module `{words}`", data, _PAGE), start)
        bounds = struct.pack("<II", start, start + len(data))
        tags.append(_tag(_MODULE, bounds + os.fsencode(words) + b"\0"))
        address += (len(data) // _PAGE + 2) * _PAGE
    body = b"".join([*tags, _tag(_END, b"")])
    whole = struct.pack("<II", 8 + len(body), 0) + body
    return Pointer(_constant("the boot information", whole, 8), 0)


def _read(m: Concrete, field: View) -> int:
    return m.constant(m.load(field.pointer, field.size))


def _add_route(m: Concrete, routes: Value, prefix: Value, length: Value, value: Value) -> int:
    """libVig's contract for it. The code writes 65536 entries for a default route, and nothing
    reads them in this run."""
    layouts = m.code.layouts
    table = View(pointer(routes), layouts.of_type("vig_table"))
    state = View(pointer(m.load(table["state"].pointer, WORD)), layouts.of_type("vig_table_state"))
    m.constant(prefix)
    m.bytes_at(value, _read(m, table["value_size"]))
    if m.constant(length) > 32:
        raise FaultError("adds a route whose prefix has over 32 bits")
    if (used := _read(m, state["used"])) == _read(m, state["capacity"]):
        return 0
    m.store(state["used"].pointer, state["used"].size, used + 1)
    return 1


def _agree(m: Concrete, command_line: Value, controller: Value, *keys: Value) -> int:
    """What the box is assumed to do."""
    m.require_set(controller, _KEY_BYTES)
    for key in keys:
        m.scramble(key, _KEY_BYTES)
    return 1


def _follow(m: Concrete, view: View, layout: Layout) -> View:
    return View(pointer(m.load(view.pointer, 8)), layout)


def _check_settings(m: Concrete, info: Value, program: Program, ports: int) -> None:
    """They must be what the NF's proof covers, and PORTS what the loop's does."""
    layouts, settings = m.code.layouts, program.interface.settings
    described = View(pointer(info), layouts.of_type("vig_nf_info"))
    rows = _follow(m, described["settings"], array(layouts.of_type("vig_setting"), len(settings)))
    for at, setting in enumerate(settings):
        value = _read(m, _follow(m, rows[at]["value"], scalar(setting.size)))
        value = m.constant(signed(value, 8 * setting.size)) if setting.least < 0 else value
        if not setting.least <= value <= setting.most or (at == 0 and value != ports):
            raise FaultError(f"vig_configure gives {program.name} {setting.name}={value}")


def _check(m: Concrete, boot: View, shape: Shape, program: Program, inner: Program | None) -> None:
    if _read(m, boot["unproved_nics"]):
        raise UndecidedError("--unproved-nics lets the image run on NICs that have no model")
    if not RATE.lo <= (rate := _read(m, boot["link_rate"])) <= RATE.hi:
        raise FaultError(f"vig_configure sets the link's rate to {rate}")
    for name in ("link_key", "link_boot", "link_hello") if shape.link else ():
        m.require_set(boot[name].pointer, boot[name].size)
    ports = _read(m, boot["inner_ports"])
    if not (INNER_PORTS.lo <= ports <= INNER_PORTS.hi if inner else ports == 0):
        raise FaultError(f"vig_configure gives the inner NF {ports} ports")
    _check_settings(
        m, m.code.symbol("vig_nf"), program, ports + 1 if inner else max(shape.ports, 2)
    )
    if inner:
        _check_settings(m, m.load(m.code.symbol("vig_inner"), 8), inner, ports)
    for name, block in m.code.blocks.items():
        if block in m.written and name.partition(".")[0] in ("vig_sent", "vig_step_time"):
            raise FaultError(f"vig_configure writes to {block}")


def run_configure(m: Concrete, command_line: str, modules: Sequence[tuple[str, bytes]]) -> View:
    """Gives the vig_boot. A Board must be attached to the machine."""
    layout = m.code.layouts.of_type("vig_boot")
    boot = View(Pointer(Block("the result of vig_configure", layout.size, 8), 0), layout)
    m.hooks |= {"lpm_add": _add_route, "vig_box_agree": _agree, "vig_box_create": lambda _: None}
    m.hooks |= dict.fromkeys(m.code.functions_called(*_STEPS), _too_early)
    m.hooks |= {name: _on_the_bus for name in m.hooks if name.startswith("nfos_pci_")}
    m.call("nfos_console_start", [])
    try:
        m.call("vig_configure", [boot_information(m, command_line, modules), boot.pointer])
    except HaltError as halt:
        raise InputError(f"the kernel would not start: {halt.cause}") from None
    return boot


def configure(
    stack_bitcode: bytes,
    program: Program,
    inner: Program | None,
    shape: Shape,
    command_line: str,
    modules: Sequence[tuple[str, bytes]],
    deadline: float,
    box: Box = Box.NONE,
) -> Concrete:
    """It also runs vig_print_nf_counters, the one other function that reads an NF's description.

    Raises InputError if the kernel refuses the text.
    """
    code = Code([stack_bitcode, *nf_side(program, inner, box)])
    code.layouts = declared_layouts()  # the module's own take longer to read than all this run
    m, board = _Machine(code, deadline), Board()
    board.attach(m)
    boot = run_configure(m, command_line, shortened(modules))
    _check(m, boot, shape, program, inner)
    _print_counters(m)
    return m
