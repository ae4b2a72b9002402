"""The kernel as a whole: how it is built, what it refuses, and that it forwards."""

import os
import re
from functools import cache
from pathlib import Path

import pytest
from marks import slow
from nfos_kit import HERE, forwarding, modelled, until_fatal
from vigil.toolchain.image import dpdk, units
from vigil.toolchain.image.kernel import command_line, link_kernel
from vigil.toolchain.image.machine import CrashError
from vigil.toolchain.image.stack import Shape, build_stack, nf_side, source_text
from vigil.toolchain.locate import locate
from vigil.toolchain.paths import ROOT
from vigil.toolchain.program import compile_nf
from vigil.toolchain.stack.code import Code
from vigil.toolchain.stack.configure import MOST_TABLE_BYTES, configure, run_configure, shortened
from vigil.toolchain.stack.platform import Board
from vigil.validator.errors import InputError, UndecidedError

PLAIN, NODE = Shape("e1000"), Shape("e1000", ports=1, link=True, wrapped=True)
KEY = ("link-key", b"\xef\xbb\xbf# vigil-key 1\r\n\r\n" + b"aB" * 32 + b"\r\n")
ROUTES = ("table routes", b"\xef\xbb\xbf# prefix port\r\n10.0.0.0/8 0\r\n\r\n0.0.0.0/0 1")


@cache
def program(name):
    return compile_nf(locate(name))


@cache
def greedy_kernel():
    return link_kernel(build_stack(PLAIN), program(str(HERE / "greedy.c")))


@cache
def code_of(shape):
    nfs = ("nop", "router") if shape.wrapped else ("router",)
    return Code([build_stack(shape).bitcode, *nf_side(*map(program, nfs))])


def configured(shape, words, modules=(), **options):
    machine = modelled(board := Board(**options), code_of(shape))
    boot = run_configure(machine, command_line(words), modules)
    return machine, boot, board


def test_an_nf_has_its_stack_behind_bridges_and_above_4_gib_and_an_overflow_is_named():
    options = (
        *("-machine", "max-ram-below-4g=32M"),  # the kernel fits there, and the buffers do not
        *("-device", "pcie-root-port,id=near,chassis=1"),
        *("-device", "pcie-root-port,id=far,chassis=2"),
    )
    nics = ("e1000e,bus=near", "e1000e,bus=far", "virtio-net-pci")
    frame, out = bytes(range(200)) * 45, []
    with forwarding(greedy_kernel(), options=options, nics=nics) as machine:
        machine.on_frame = lambda *sent: out.append(sent)
        machine.send(1, frame + bytes([0, 80]))  # 1.25 MiB
        machine.wait(lambda: out, 300, "forward")
        assert out == [(0, frame + bytes([80 * 81 // 2 % 256, 80]))]
        assert machine.totals() == (1, 1) and machine.counters()["port1.received"] == 1
        machine.send(0, frame + bytes([0, 200]))
        with pytest.raises(CrashError, match="a stack overflow"):
            machine.wait(lambda: len(out) > 1, 300, "stop")


@pytest.mark.parametrize(
    ("options", "nics", "cause"),
    [
        pytest.param(("-cpu", "qemu64"), (), "older than x86-64-v2", marks=slow),
        (
            (),
            ("e1000", "rtl8139"),
            "needs 2 NICs for its driver, net_e1000_em, and this machine has 1",
        ),
        pytest.param((), ("e1000", "e1000e"), "8086:10d3, differs from the first", marks=slow),
        ((), ("e1000-82545em",) * 2, "8086:100f, has no model, so the proof does not cover it"),
        pytest.param(("-cpu", "Nehalem"), (), "lacks RDRAND", marks=slow),
        pytest.param(
            ("-m", "48M"), ("e1000",) * 2, "buffers for frames: out of memory", marks=slow
        ),
    ],
)
def test_a_machine_that_will_not_do_is_told_why(options, nics, cause):
    assert cause in until_fatal(greedy_kernel(), options=options, nics=nics)[-1]


@slow
def test_other_nics_of_the_driver_work_if_the_proof_is_given_up(capsys):
    nics, out = ("e1000-82545em", "e1000e"), []
    with forwarding(greedy_kernel(), ["--unproved-nics"], nics=nics) as machine:
        machine.on_frame = lambda *sent: out.append(sent)
        machine.send(0, bytes(60))
        machine.wait(lambda: out, 300, "forward")
    assert out == [(1, bytes(60))]
    assert capsys.readouterr().err.count("the proof does not cover the NIC at ") == 2


def test_settings_tables_and_the_key_are_taken_as_people_write_them():
    words = ["capacity=0x10", "PORTS=3", "--link-rate=7", "neighbours=10.0.0.9 02:00:00:00:00:09"]
    machine, boot, board = configured(NODE, words, [ROUTES, KEY, ("table interfaces", b"")])
    fields = {
        name: machine.bytes_at(boot[name].pointer, boot[name].size) for name in boot.layout.fields
    }
    assert (fields["inner_ports"], fields["link_rate"]) == (b"\3\0", b"\7\0")
    assert fields["link_key"] == b"\xab" * 32 and any(fields["link_boot"])
    assert "the module for interfaces has no rows" in board.console
    with pytest.raises(InputError, match="table routes, line 4: "):
        configured(NODE, ["CAPACITY=1"], [ROUTES, KEY])


@pytest.mark.parametrize(
    ("words", "modules", "cause"),
    [
        (["CAPACITY=0"], [KEY], "CAPACITY=0: out of range; CAPACITY must be from 1 to 4194304"),
        (["CAPACITY=many"], [KEY], "CAPACITY=many: expected "),
        (["CAPACITY"], [KEY], "CAPACITY: expected NAME=VALUE"),
        (["%s\x1b=1"], [KEY], "router in nop has no setting '%s?'; its settings are PORTS, "),
        (["outer.PORTS=4"], [KEY], "the outer NF always has one more port"),
        (["--fast"], [KEY], "unknown option '--fast'"),
        (["--link-rate=65"], [KEY], "--link-rate=65: expected a number from 1 to 64"),
        (["x" * 4097], [KEY], "a command line has at most 4096 bytes"),
        (["routes=10.0.0.0/8 0;nonsense"], [KEY], "table routes, row 2: "),
        (["routes=10.0.0.0/8 0"], [ROUTES], "the table routes is given twice"),
        ([], [("table roots", b"")], "has no table 'roots' that NF_LOAD names; its tables are "),
        ([], [("", b"1")], "a module is marked ''; expected `table NAME` or `link-key`"),
        ([], [], "needs its key"),
        ([], [KEY, KEY], "the link-key module is given twice"),
        ([], [("link-key", b"")], "the link-key module is not a key file"),
        ([], [("link-key", b"0" * 4097)], "it has over 4096 bytes"),
    ],
)
def test_bad_input_halts_with_its_cause(words, modules, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        configured(NODE, words, modules)


def test_a_fixed_seed_is_warned_of_and_never_makes_the_links_nonce():
    assert "warning: with --seed" in configured(NODE, ["--seed=1"], [KEY])[2].console
    with pytest.raises(InputError, match="lacks RDRAND"):
        configured(NODE, ["--seed=1"], [KEY], features=0)


@slow
def test_unproved_nics_are_no_proof():
    given = (program("nop"), None, PLAIN, "--unproved-nics", [], float("inf"))
    with pytest.raises(UndecidedError, match="--unproved-nics"):
        configure(build_stack(PLAIN).bitcode, *given)


@slow
def test_an_image_with_no_link_or_wrapper_refuses_what_goes_with_those():
    cases = (
        (["PORTS=3"], [], "conflicts"),
        (["--link-rate=2"], [], "no link"),
        ([], [KEY], "no link"),
    )
    for words, modules, cause in cases:
        with pytest.raises(InputError, match=cause):
            configured(PLAIN, words, modules)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_long_table_is_cut_between_lines(encoding):
    row = "10.0.0.0/8 1\r\n"
    *same, (_, kept) = shortened([KEY, ROUTES, ("table a", (row * 2000).encode(encoding))])
    assert same == [KEY, ROUTES]
    assert kept.decode(encoding) == row * (MOST_TABLE_BYTES // len(row.encode(encoding)))


@slow
def test_a_replaced_file_is_all_that_is_compiled_again(monkeypatch):
    plain, name, compiled, run = build_stack(PLAIN), "nfos/rtc.c", [], units.run_tool
    monkeypatch.setattr(units, "run_tool", lambda *c, **o: compiled.append(c[-1]) or run(*c, **o))
    text = source_text(name).replace(b"not answer", os.urandom(8).hex().encode())
    changed = build_stack(PLAIN, {ROOT / name: text})
    assert compiled == [name] and changed.bitcode != plain.bitcode
    assert {file for file, _ in changed.sources.items() ^ plain.sources.items()} == {name}
    assert build_stack(PLAIN, {Path(name): text}) == changed and compiled == [name]
    with pytest.raises(InputError, match="is not one of the stack's C files"):
        build_stack(PLAIN, {Path("nfos/trusted/pci.c"): b""})


def test_no_path_of_this_machine_is_in_the_stack():
    bitcode = build_stack(PLAIN).bitcode
    assert b"dpdk/drivers/net/e1000/em_rxtx.c" in bitcode
    paths = (ROOT, Path(os.environ["VIGIL_CACHE"]), dpdk.find_dpdk())
    assert [path for path in paths if bytes(path) in bitcode] == []


@pytest.mark.parametrize(
    "fields", [("igb",), ("e1000", 0), ("e1000", 9), ("ixgbe", 2, False, True)]
)
def test_an_impossible_shape_is_refused(fields):
    with pytest.raises(InputError):
        Shape(*fields)
