"""Columns that are an enum's words, prefixes, and ranges of ports or protocols."""

import struct
from ipaddress import ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from runtime_kit import HERE, loader
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf
from vigil.validator.rules import RULE, TRAFFIC

NF = HERE / "nfs" / "ruled.c"
ANY = bytes(16) + b"\xff" * 16 + b"\0"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return loader(NF, tmp_path_factory.mktemp("loader"))


def prefix(text):
    network = ip_network(text)
    ends = (int(network[at]).to_bytes(16, "little") for at in (0, -1))
    return b"".join(ends) + bytes([network.version])


def ports(first=0, last=65535):
    return struct.pack("<HH", first, last)


def test_the_provers_layouts_are_those_of_the_header(tmp_path):
    text = NF.read_text() + "NF_STATE(seen, cell, vig_traffic);\n"
    (tmp_path / "nf.c").write_text(text)
    tables = {t.name: t.value.root for t in compile_nf(locate(str(tmp_path))).interface.tables}
    assert (tables["rules"], tables["seen"]) == (RULE.root, TRAFFIC.root)


def test_rules_are_read_as_people_write_them(load):
    text = """Action,Direction,Protocol,Src,Src_Port,Dst,Dst_Port
        deny out tcp 10.0.0.0/8 any 0.0.0.0/0 25   # no mail
        ALLOW In UDP * Any 2001:DB8::53 5000-5010
        allow,any,any,any,0:1023,any,any
    """
    assert load("rules", text) == [
        bytes([0, 2, 6, 6]) + prefix("10.0.0.0/8") + ports() + prefix("0.0.0.0/0") + ports(25, 25),
        bytes([1, 1, 17, 17]) + ANY + ports() + prefix("2001:db8::53") + ports(5000, 5010),
        bytes([1, 3, 0, 255]) + ANY + ports(0, 1023) + ANY + ports(),
    ]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.ip_addresses(), st.integers(0, 128))
def test_a_prefix_has_the_ends_that_python_gives_it(load, address, length):
    network = ip_network((address, length % (address.max_prefixlen + 1)), strict=False)
    text = f"{network}\n{network.exploded}\n{address}"
    assert load("prefixes", text) == [prefix(network), prefix(network), prefix(address)]


def test_an_enum_takes_its_words_and_still_takes_numbers(load):
    rows = load("signals", "gre 0 red\nicmpv6 65535 Red_Amber\n255 1-2 green\nany any 9")
    assert rows == [
        struct.pack("<BBHHi", *row)
        for row in [
            (47, 47, 0, 0, -1),
            (58, 58, 65535, 65535, 0),
            (255, 255, 1, 2, 7),
            (0, 255, 0, 65535, 9),
        ]
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("drop in tcp any any any any", "action is 'drop'; expected deny or allow"),
        ("allowed in tcp any any any any", "action is 'allowed'"),
        ("deny up tcp any any any any", "direction is 'up'; expected in, out or any"),
        ("deny 0 tcp any any any any", "a rule starts with allow or deny, and then in, out or any"),
        ("2 in tcp any any any any", "a rule starts with allow or deny"),
        ("deny in tpc any any any any", "protocol is 'tpc'; expected a protocol such as tcp"),
        ("deny in 256 any any any any", "protocol is '256'"),
        ("deny in tcp 10.0.0.1/8 any any any", "src is '10.0.0.1/8', which has host bits set"),
        ("deny in tcp any any ::1/127 any", "dst is '::1/127', which has host bits set"),
        ("deny in tcp 10.0.0.0/33 any any any", "whose length must be from /0 to /32"),
        ("deny in tcp 10.0.0.0/ any any any", "whose length must be from /0 to /32"),
        ("deny in tcp 10.0.0.0/255.0.0.0 any any any", "whose length must be from /0 to /32"),
        ("deny in tcp ::/129 any any any", "whose length must be from /0 to /128"),
        *(
            (f"deny in tcp {address} any any any", "expected an address or prefix")
            for address in ("10/8", "25", "/0", "010.0.0.0/8", "-1.2.3.4", "1::2::3", "a" * 99)
        ),
        *(
            (f"deny in tcp any any any {port}", f"dst_port is '{port}'; expected a port from 0")
            for port in ("65536", "1-65536", "-1", "80-", "1-2-3", "smtp", "4294967321")
        ),
        ("deny in tcp any 90-80 any any", "src_port is '90-80', which holds no port"),
        ("deny in tcp any any any 80,443", "too many fields; a row of rules is: action direction"),
        ("deny in tcp any any", "too few fields"),
        ("deny in tcp 10.0.0.0/8 any ::/0 25", "no packet has both an IPv4 and an IPv6 address"),
        ("deny in icmp any any any 8", "only the ports of tcp and udp are read"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_cause(load, row, message):
    error = load("rules", f"allow in any any any any any\n\n{row}\n")
    assert error.startswith("3: ")
    assert message in error
