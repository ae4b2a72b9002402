"""Tables that are filled at start-up."""

import struct
from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nf_kit import SECOND, execute, replay_captures
from runtime_kit import HERE, loader
from vigil.toolchain.build import build
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf

NF = HERE / "nfs" / "loaded.c"
STATIONS = "# café\n02:00:00:00:00:0a 1\n\n02:00:00:00:00:0b -2\n"
RULE = "1s 1k 10.0.0.1 80 0 0 on"


@pytest.fixture(scope="module")
def program():
    return compile_nf(locate(str(NF)))


@pytest.fixture(scope="module")
def loaded(program):
    return build(program)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return loader(NF, tmp_path_factory.mktemp("loader"))


def test_each_field_is_read_as_its_type_says(load):
    rows = load("rules", "1.5µs 10Gbit 192.0.2.1 8080 -4 31 YES;5m 0 0.0.0.0 1f:90 3 0 no", "short")
    assert rows == [
        struct.pack("<qQI", 1500, 10**10, 0xC0000201) + b"\x1f\x90\xfc\1",
        struct.pack("<qQI", 300 * SECOND, 0, 0) + b"\x1f\x90\3\0",
    ]


@pytest.mark.parametrize(
    ("table", "text", "message"),
    [
        ("stations", STATIONS + "02:00:00:00:00:0A 0", "5: an earlier row has this key"),
        ("stations", "0x1 0\r\n0x2 0\r\n0x3 0\r\n0x4 0", "4: too many rows: stations holds 3"),
        ("stations", "0x1 3", "1: value is '3'; it must be from -2 to 2"),
        ("stations", "0x1 -3", "from -2 to 2"),
        ("stations", "0x1 65537", "from -2 to 2"),
        ("stations", f"0x1 {2**128 + 1}", "from -2 to 2"),
        ("stations", "0x1000000000000 1", "to ff:ff:ff:ff:ff:ff"),
        ("stations", "0x1", "too few fields; a row of stations is: key value"),
        ("stations", "0x1 1 1", "too many fields"),
        ("stations", "0x1,,1", "a field is empty"),
        ("stations", ",0x1,1", "a field is empty"),
        ("stations", "My stations\n", "start a title or a comment with #"),
        ("stations", "0x1 1\n\x1b[2J 1", "2: key is '?[2J'; expected a MAC address"),
        ("stations", "0x1 1\0", "not text"),
        ("stations", "0x1 1".encode("utf-16")[:-1], "not text"),
        ("rules", RULE.replace("on", "2"), "allow is '2'; it must be from false to true"),
        ("rules", RULE.replace("0 0 on", "4 0 on"), "low is '4'; it must be from -4 to 3"),
        ("rules", RULE.replace("0 0 on", "0 32 on"), "from 0 to 31"),
        ("rules", RULE.replace("80", "65536"), "from 0 to 65535"),
        ("rules", RULE.replace("1s", "0.5ns"), "rounding"),
        ("small", "::1\n::100\n::101", "3: value is '::101'; keep it within the bounds"),
        ("small", "::", "within the bounds"),
        ("small", "8000::1", "within the bounds"),
        ("routes", "10.0.0.1/8 1", "has host bits set; write 10.0.0.0/8"),
        ("routes", "10.0.0.0/8 1\n10.0.0.0/9 1\n10.0.0.0/8 0", "3: an earlier row has this prefix"),
        ("routes", "".join(f"0.0.0.0/{n} 1\n" for n in range(5)), "5: too many rows"),
        ("routes", "0.0.0.0/0 2", "from 0 to 1"),
        *(
            ("routes", f"{prefix} 1", "expected one such as 192.0.2.0/24")
            for prefix in ("10.0.0.0", "10.0.0.0/33", "10.0.0.0/-1", "10/8", "-1.0.0.0/8", "::/0")
        ),
        *(
            ("routes", f"10.0.0.0/{length} 1", "expected one such as 192.0.2.0/24")
            for length in ("0.0.0.15", "0x18", "+8", "8bit", "")
        ),
    ],
    ids=lambda part: ascii(part)[:30],
)
def test_a_bad_row_is_refused_with_its_line(load, table, text, message):
    assert message in load(table, text)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(("", "0", "1:2:3", "aB", "ffff", "12345", "1.2.3.4")), max_size=9))
def test_ipv6_addresses_are_read_as_ipaddress_reads_them(load, groups):
    text = ":".join(groups) or "::"
    try:
        expected = [IPv6Address(text).packed]
    except ValueError:
        assert "expected an IPv6 address" in load("hosts", text)
    else:
        assert load("hosts", text) == expected


def to(address):
    return bytes(30) + IPv4Address(address).packed + bytes(26)


def test_a_replay_uses_routes_from_a_file_or_the_command_line(loaded, tmp_path):
    (routes := tmp_path / "routes.txt").write_text("10.1.0.0/16 2\n10.0.0.0/8 1\n")
    frames = [to("10.1.2.3"), to("10.2.0.0"), to("11.0.0.0")]
    for given_ in (
        ("--table", f"Routes={routes}"),
        ("--set", "routes=10.0.0.0/8,1; 10.1.0.0/16,2"),
    ):
        done = replay_captures(loaded, {0: frames}, *given_, "--set", "PORTS=3", "ROUTES=4194304")
        assert [done.sent(port) for port in range(3)] == [[], frames[1:2], frames[:1]]


def test_the_command_line_refuses_what_it_cannot_load(loaded, tmp_path):
    (routes := tmp_path / "log.txt").write_text("\n10.0.0.0/8 2\n")
    for arguments, phrase in [
        (("--table", f"routes={routes}"), f"{routes}:2: value is '2'"),
        (("--set", "routes=0.0.0.0/0 1;x"), "--set routes, row 2: the prefix is 'x'"),
        (("--set", f"rules={RULE}"), "nf_init returned false"),
        (("--set", "rules=", "rules="), "given twice"),
        (("--table", f"rute={routes}"), "its tables are routes, stations, rules"),
        (("--table", "routes"), "expected NAME=FILE"),
        (("--table", f"routes={tmp_path}"), "cannot read"),
    ]:
        replay_captures(loaded, {0: [to("10.0.0.1")]}, *arguments).assert_refused(phrase)
    done = replay_captures(
        loaded, {0: [to("10.0.0.1")]}, "--table", f"routes={routes}", out=tmp_path
    )
    done.assert_refused("would overwrite the input")


def test_an_empty_file_is_loaded_with_a_warning(loaded):
    done = replay_captures(loaded, {0: [to("10.0.0.1")]}, "--table", "routes=/dev/null")
    assert (done.status, "has no rows" in done.stderr) == (0, True)


def test_help_lists_the_tables_and_their_columns(loaded):
    text = execute(loaded, "--help").stdout
    for phrase in ("--table NAME=FILE", "Table routes", "192.0.2.0/24", "gateway", "IPv6"):
        assert phrase in text


@pytest.mark.parametrize("header", ["", "port weight\n", "port weight labels[0] labels[1]\n"])
def test_optional_columns_that_are_left_out_are_zero(load, header):
    rows = load("paths", header + "1 2 3 4\n5 6\n7 8 9 # no more")
    assert [struct.unpack("<BBHH", row) for row in rows] == [
        (1, 2, 3, 4),
        (5, 6, 0, 0),
        (7, 8, 9, 0),
    ]


def test_only_optional_columns_may_be_left_out(load, loaded):
    shape = "a row of paths is: port weight [labels[0]] [labels[1]]\n"
    assert load("paths", "1 2\n3") == f"2: too few fields; {shape}"
    assert load("paths", "1 2 3 4 5") == f"1: too many fields; {shape}"
    assert "labels[0] is 'x'" in load("paths", "1 2 x")
    usage = execute(loaded, "--help").stdout.splitlines()
    assert [line.split()[0] for line in usage if "optional:" in line] == ["labels[0]", "labels[1]"]
