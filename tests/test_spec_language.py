"""The spec language against Python, its header parser against Scapy, and what it refuses."""

import random
import struct
import textwrap
from functools import cache

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import ARP, Dot1AD, Dot1Q, Ether
from scapy.utils import checksum
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf
from vigil.toolchain.verify import verify
from vigil.validator.buffers import Computed
from vigil.validator.errors import InputError
from vigil.validator.interface import FRAME_BYTE, FRAME_LENGTH
from vigil.validator.models import Model
from vigil.validator.results import Verdict
from vigil.validator.spec import headers
from vigil.validator.spec.claims import read_spec
from vigil.validator.spec.expressions import Scope
from vigil.validator.spec.library import standard_names
from vigil.validator.spec.run import Run
from vigil.validator.spec.source import load
from vigil.validator.spec.statements import Block
from vigil.validator.spec.values import number
from vigil.validator.terms import unknown

INPUTS = {name: unknown(f"input {name}", -6, 9) for name in "abc"}
VARIABLES = [*INPUTS, "x", "y"]


class Programs:
    """Random functions of three numbers. Some divide by zero, or read a name that is not set."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.callable = []

    def fill(self, forms, depth):
        makers = {"N": self.number, "C": self.condition, "S": self.sequence}
        first, *rest = self.random.choice(forms).split("$")
        return first + "".join(makers[part[0]](depth - 1) + part[1:] for part in rest)

    def number(self, depth):
        if depth <= 0:
            return self.random.choice([*VARIABLES, f"({self.random.randint(-3, 7)})"])
        forms = [
            *(f"($N {op} $N)" for op in ("+", "-", "*", "//", "%", "&", "|", "^", "and", "or")),
            *("($N << ($N & 3))", "($N >> ($N % 5))", "($N % 5) ** 2", "(-$N)", "(~$N)", "abs($N)"),
            *("($N if $C else $N)", "int($C)", "min($N, $N)", "max($S)", "divmod($N, $N)[1]"),
            *("sum($S)", "len($S)", "($N, $N, $N)[$N % 7 - 3]", "len({$N, $N, $N})"),
            "sum(x * y for x, y in enumerate($S) if $C)",
            "sum(x * y for x, y in enumerate($S, $N))",
            "sum(x - y for x, y in zip(($N, $N), reversed(($N, $N))))",
            "int.from_bytes(($N % 999).to_bytes(2, 'big') + bytes([$N & 255]), 'little')",
            *(f"{name}($N, $N, c=$N)" for name in self.callable * 3),
        ]
        return self.fill(forms, depth)

    def condition(self, depth):
        forms = [f"($N {op} $N)" for op in ("<", "<=", "==", "!=", ">", ">=")]
        if depth > 0:
            forms += [
                *("($C and $C)", "($C or $C)", "(not $C)", "($N < $N <= $N)", "bool($N)"),
                *("($N in $S)", "($N not in $S)", "(($N, $N) == ($N, $N))", "bool($S)"),
                *("any($C for x in $S)", "all($C for y in $S if $C)"),
                "(bytes([$N & 1, $N & 1]) in bytes([$N & 1, 1, $N & 1]))",
            ]
        return self.fill(forms, depth)

    def sequence(self, depth):
        forms = ["($N, $N)", "range($N % 4)", "range($N % 3, $N % 6, 2)", "range($N % 4, -1, -1)"]
        if depth > 0:
            forms += ["[$N for x in $S if $C]", "[$N for x in $S for y in range(2)]"]
            forms += ["(($N,) if $C else ($N, $N, $N))"]
        return self.fill(forms, depth)

    def block(self, depth, in_loop):
        lines = [self.statement(depth, in_loop) for _ in range(self.random.randint(1, 3))]
        if self.random.random() < 0.35:
            lines.append(self.fill(["return $N", *["break", "continue"] * 2 * in_loop], 2))
        return textwrap.indent("\n".join(lines), "    ")

    def statement(self, depth, in_loop):
        name, kind = self.random.choice(VARIABLES), self.random.random()
        if depth <= 0 or kind < 0.4:
            forms = [f"{name} = $N % 23 - 9", f"{name} += $N % 5", f"{name}, y = y, {name}"]
            return self.fill(forms, 3)
        if kind < 0.75:
            text = f"if {self.condition(1)}:\n{self.block(depth - 1, in_loop)}"
        else:
            text = f"for {name} in {self.sequence(1)}:\n{self.block(depth - 1, True)}"
        return text + (f"\nelse:\n{self.block(depth - 1, in_loop)}" * (self.random.random() < 0.4))

    def function(self, name, depth):
        start = self.random.choice(["x = y = 1"] * 4 + ["x = 2\n    if a != 3:\n        y = b"])
        body = self.block(depth, False)
        self.callable.append(name)
        return f"def {name}(a, b, c=2):\n    {start}\n{body}\n    return x + 3 * y + 9 * a\n"


@pytest.mark.parametrize("seed", range(120))
def test_a_program_means_what_it_does_in_python(seed, tmp_path):
    programs, path = Programs(seed), tmp_path / "program.py"
    text = programs.function("helper", 1) + programs.function("main", 2)
    path.write_text(f"{text}result = main(a, b, c)\n")
    source, run, scope = load(path), Run("program", {}), Scope(standard_names() | INPUTS)
    Block(run, source, scope).run_all(source.tree.body)
    result, python = number(run, scope.names["result"]), {}
    exec(text, python)
    for _ in range(25):
        given = [programs.random.randint(term.lo, term.hi) for term in INPUTS.values()]
        try:
            expected = python["main"](*given)
        except (ArithmeticError, LookupError, NameError, ValueError):
            expected = "refuted"
        model = Model().with_values(dict(zip(INPUTS.values(), given, strict=True)))
        refuted = any(model(obligation.violation) for obligation in run.obligations)
        assert ("refuted" if refuted else model(result)) == expected, f"{text}main{(*given,)}"


# Where a spec finds each header, and the names that Scapy has for its fields.
LAYERS = {
    ARP: ("arp", "hardware_type=hwtype protocol_type=ptype operation=op sender_mac=hwsrc "
          "sender_ip=psrc target_mac=hwdst target_ip=pdst"),
    IP: ("ip", "version ihl tos total_length=len id fragment_offset=frag ttl next_proto_id=proto "
         "checksum=chksum src dst"),
    IPv6: ("ip6", "version traffic_class=tc flow_label=fl payload_length=plen next_proto_id=nh "
           "hop_limit=hlim src dst"),
    TCP: ("tcp", "src_port=sport dst_port=dport seq ack data_offset=dataofs window "
          "checksum=chksum urgent=urgptr flags"),
    UDP: ("udp", "src_port=sport dst_port=dport length=len checksum=chksum"),
    ICMP: ("icmp", "type code checksum=chksum id seq"),
}  # fmt: skip
PATHS = ["vlan", "inner_vlan", "arp", "ip", "ip6", "tcp", "udp", "icmp", "ip6.tcp", "ip6.udp"]


@cache
def locate_header(path):
    layout, span = headers.ETHERNET, headers.Span.whole(Computed(FRAME_BYTE), FRAME_LENGTH)
    for name in path.split("."):
        layout, find = layout.children[name]
        span = find(span)
    return layout, span


def model_of(data):
    return Model({FRAME_BYTE: {(at,): byte for at, byte in enumerate(data)}}).with_values(
        {FRAME_LENGTH: len(data)}
    )


def present(data):
    model = model_of(data)
    return {path for path in PATHS if model(locate_header(path)[1].present)}


def random_frame(rng):
    bits = rng.getrandbits
    frame = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
    for tag in rng.choice([(), (), (Dot1Q,), (Dot1AD, Dot1Q), (Dot1Q, Dot1Q)]):
        frame /= tag(prio=bits(3), dei=bits(1), vlan=bits(12))
    ports = {"sport": 40000 + bits(10), "dport": 50000 + bits(10)}
    tcp = TCP(**ports, seq=bits(32), ack=bits(32), flags=bits(8), window=bits(16), urgptr=bits(16))
    tcp.options = [("NOP", None)] * 4 * bits(2)
    ip = IP(src=f"10.{bits(8)}.0.1", dst=f"192.0.2.{bits(8)}", tos=bits(8), id=bits(16))
    ip.ttl, ip.flags, ip.options = bits(8), bits(3), [IPOption_NOP()] * 4 * rng.choice([0, 1, 10])
    ip6 = IPv6(src=f"2001:db8::{bits(16):x}", dst="ff02::1", tc=bits(8), fl=bits(20), hlim=bits(8))
    arp = ARP(op=bits(2), hwsrc=frame.src, psrc=ip.src, hwdst=frame.dst, pdst=ip.dst)
    echo, udp = ICMP(id=bits(16), seq=bits(16)), UDP(**ports)
    inner = rng.choice([arp, ip / tcp, ip / udp, ip / echo, ip6 / tcp, ip6 / udp])
    return bytes(frame / inner / rng.randbytes(bits(4)))


def scapy_number(layer, name):
    value = layer.getfieldval(name)
    if isinstance(value, str):
        return int.from_bytes(layer.get_field(name).i2m(layer, value))
    return int(value)


@pytest.mark.parametrize("seed", range(60))
def test_headers_are_where_scapy_finds_them(seed):
    data = random_frame(random.Random(seed))
    model, layer, ends = model_of(data), Ether(data).payload, {}
    while type(layer) in (*LAYERS, Dot1Q, Dot1AD):
        tag = ("inner_vlan" if ends else "vlan", "pcp=prio dei id=vlan ether_type=type")
        path, fields = LAYERS.get(type(layer), tag)
        path = f"ip6.{path}" if "ip6" in ends else path
        layout, span = locate_header(path)
        for ours, _, theirs in (field.partition("=") for field in fields.split()):
            assert model(layout.fields[ours].read(span)) == scapy_number(layer, theirs or ours)
        ends[path] = len(data) - len(layer.payload)
        assert model(span.start + span.size) == ends[path]
        layer = layer.payload
    for length in range(14, len(data) + 1):
        assert present(data[:length]) == {path for path, end in ends.items() if end <= length}


ETHER = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
HOSTS = {"src": "192.0.2.1", "dst": "192.0.2.2"}


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        (IP(**HOSTS, flags="MF") / TCP(), {"ip", "tcp"}),
        (IP(**HOSTS, frag=1, proto=6) / TCP(), {"ip"}),
        (IP(**HOSTS, frag=4096, proto=17) / UDP(), {"ip"}),
        (IP(**HOSTS, version=6) / UDP(), set()),
        (IP(**HOSTS, ihl=4) / UDP(), set()),
        (IP(**HOSTS, len=19) / UDP(), set()),
        (IP(**HOSTS) / TCP(dataofs=4), {"ip"}),
        (IP(**HOSTS) / UDP(len=7), {"ip"}),
        (IPv6(src="::1", dst="::2", version=4) / UDP(), set()),
        (Dot1Q() / Dot1Q() / Dot1Q() / IP(**HOSTS), {"vlan", "inner_vlan"}),
    ],
)
def test_an_impossible_header_is_absent(layers, expected):
    assert present(bytes(ETHER / layers) + bytes(40)) == expected


@pytest.mark.parametrize("words", [5, 6, 15])
def test_checksum_ok_is_the_internet_checksum(words):
    rng, ok = random.Random(words), headers.IPV4.computed["checksum_ok"](locate_header("ip")[1])
    for _ in range(20):
        header = bytearray(rng.randbytes(4 * words))
        header[0], header[2:4], header[10:12] = 0x40 + words, b"\1\0", b"\0\0"
        header[10:12] = struct.pack("!H", checksum(header))
        if rng.random() < 0.5:
            header[-1] ^= 1 << rng.randrange(8)
        frame = bytes(12) + b"\x08\0" + header + rng.randbytes(9)
        assert model_of(frame)(ok) == (checksum(header) == 0)


@pytest.fixture(scope="module")
def nf(tmp_path_factory):
    """It floods frames of over 100 bytes, and its timer does nothing."""
    path = tmp_path_factory.mktemp("nf") / "nf.c"
    path.write_text(
        "#include <vigil/nf.h>\n"
        "NF_STATE(seen, emap, 8, uint8_t, uint8_t);\n"
        "void nf_tick(vig_time now) {}\n"
        "vig_verdict nf_process(vig_packet *pkt, vig_time now) {\n"
        "  return pkt->len > 100 ? VIG_BROADCAST : VIG_DROP;\n"
        "}\n"
    )
    return locate(str(path))


@pytest.fixture(scope="module")
def interface(nf):
    return compile_nf(nf).interface


def write_specs(folder, text):
    """What follows a line of `---` is other.py."""
    main, _, other = text.partition("\n---\n")
    (folder / "other.py").write_text(f"{other}\n")
    (folder / "main.py").write_text(f"{main}\n")
    return folder / "main.py"


TICK = "def nf_tick():\n    assert False"
# The fault is on the line that ends with `#!`.
ERRORS = [
    ("assert (1, 2)._replace() == () #!", "_replace"),
    ("x = 1\nif x #!", "expected ':'"),
    ("while True: #!\n    pass", "`while`"),
    ("x = 1 / 2 #!", "`/`"),
    ("x = (pkt.ip if pkt.ip else pkt.ip6).hops #!", "no field `hops`"),
    ("x = 1e9 #!", "only integers"),
    ("x = (pkt.len & 0) ** -1 #!", "only integers"),
    ("x = 1 << pkt.src_mac #!", "8192 bits"),
    ("assert nonesuch_at_all #!", "not defined"),
    ("assert pkt.ip.tll #!", "no field `tll`"),
    ("assert port.number #!", "no field"),
    ("pkt.len == 60 #!", "no effect"),
    ("len(pkt) #!", "not used"),
    ("assert (port, 'text') #!", "always true"),
    ("assert [p == 1 for p in out.ports] #!", "always true"),
    ("invariant((PORTS > 2, PORTS < 2)) #!", "always true"),
    ("assert len #!", "neither true nor false"),
    ("assert out.ports == 1 #!", "cannot be compared"),
    ("assert pkt.ip is not DROP #!", "cannot be compared"),
    ("assert port is 1 #!", "`is`"),
    ("assert (1, 2) == (1, 2, 3) #!", "tuples of 2 and 3"),
    ("assert pkt.data[::2] #!", "not part of"),
    ("assert port[0] #!", "cannot be indexed"),
    ("assert pkt.data[:port] in pkt.data #!", "must be a constant"),
    ("assert address('host') #!", "address()"),
    ("assert min() #!", "takes 1 to 64"),
    ("a, b = 1, 2, 3 #!", "2 parts"),
    ("return 1 #!", "cannot return"),
    ("return 1, 2 #!", "not a packet"),
    ("out.pkt.src_mac = 1 #!", "cannot be changed"),
    ("break #!", "cannot stand here"),
    ("for i in range(now): #!\n    pass", "65536 times"),
    ("H = header(a=3) #!", "whole bytes"),
    ("def f(a):\n    return a\nx = f() #!", "does not fit"),
    ("def f(a):\n    return f(a) #!\nx = f(1)", "nest more than"),
    ("from state import sen #!", "no table"),
    ("from state import seen\nseen[1] = 2 #!", "a value and a stamp"),
    ("from state import seen\nassert all(k for k in seen) #!", "top of an invariant"),
    ("import nonesuch #!", "no spec"),
    ("import other\n---\nimport main #!", "cycle"),
    ("from other import y #!\n---\nx = 1", "has no `y`"),
    ("def nf_control(msg): #!\n    pass", "does not have"),
    ("def nf_process(): #!\n    pass", "top level"),
    ("def nf_tick(): #!\n    return DROP", "returns nothing"),
    ("invariant(port == 0) #!", "`port`"),
    # Each of these would otherwise lose a claim, or change it, in silence.
    ("def never_called():\n    invariant(False) #!", "cannot stand in a `def`"),
    ("def close():\n    COMPLETE = True #!\nclose()", "cannot stand in a `def`"),
    ("if port: #!\n    invariant(False)", "cannot depend on the packet"),
    ("if port: #!\n    COMPLETE = True", "cannot depend on the packet"),
    ("if PORTS > 2:\n    COMPLETE = True #!", "True or False"),
    ("if port: #!\n    import other\n---\ninvariant(False)", "cannot depend on the packet"),
    ("if port: #!\n    import other\n---\nCOMPLETE: bool = True", "cannot depend on the packet"),
    (f"if port: #!\n    import other\n---\n{TICK}", "cannot depend on the packet"),
    ("COMPLETE = True\nimport other\n---\nCOMPLETE = False #!", "already set"),
    (f"import other\ndef nf_tick(): #!\n    pass\n---\n{TICK}", "already set"),
    ("import other\nif other.x == 1: #!\n    invariant(False)\n---\nx = port", "cannot depend"),
    ("x = 1\nif port:\n    import other\ninvariant(x) #!\n---\nx = 0", "`x`"),
    ("for n in (0, 1):\n    if port:\n        break\ninvariant(n) #!", "`n`"),
    ("f = frame(bytes(14))\nf.src_mac = 1\ndef nf_tick():\n    emit(0, f) #!", "`f`"),
]


@pytest.mark.parametrize(("text", "says"), ERRORS)
def test_an_error_names_its_file_line_and_remedy(text, says, interface, tmp_path):
    with pytest.raises(InputError) as caught:
        read_spec(write_specs(tmp_path, text), interface)
    error = caught.value
    assert says in error.message
    assert error.remedy
    assert (tmp_path / error.where.file).read_text().split("\n")[error.where.line - 1][-2:] == "#!"


@pytest.mark.parametrize(
    ("text", "advises"),
    [
        ("assert is_host(1)", "`import rfc1812`"),
        ("assert is_group(1)", "`import rfc826`"),
        ("log(header(a=8, b=8, c=8)(b=1))", "also give: a, c"),
        ("log(header(a=8)(a=1, b=1))", "it has no `b`"),
        ("assert len(pkt.udp.copy().payload) == 0", "src_port"),
        ("header(a=8)(pkt.data[2:4]).a = 1", "a slice is a value"),
    ],
)
def test_a_remedy_says_what_to_write(text, advises, interface, tmp_path):
    with pytest.raises(InputError) as caught:
        read_spec(write_specs(tmp_path, text), interface)
    assert advises in caught.value.remedy


EITHER_IP = "ip = pkt.ip if pkt.ip else pkt.ip6\n"
COPY = "h = header(a=8, b=8)(pkt.data[0:2]).copy()\nh.a = 7\n"
PROVED, REFUTED, VACUOUS = Verdict.PROVED, Verdict.REFUTED, Verdict.VACUOUS
SMALL = "if pkt.len <= 100:\n    return DROP"
UNREACHED = (
    "assume(PORTS == 2)\nh = (1,) if PORTS == 2 else {}\nx = h[0]\ndef nf_tick():\n    assert x"
)
VERDICTS = [
    (UNREACHED.format("None"), REFUTED),
    (UNREACHED.format("(2,)"), PROVED),
    (f"COMPLETE = True\nimport other\nreturn BROADCAST, pkt\n---\n{SMALL}", PROVED),
    ("import other\nreturn DROP\n---\nassume(pkt.len < 50)", PROVED),
    (f"import other\n{SMALL}\n---\nCOMPLETE = True", REFUTED),
    (f"import other\n{SMALL}\n---\n{TICK}", REFUTED),
    (f"import other\n{SMALL}\n---\ninvariant(PORTS == 2)", REFUTED),
    ("if port:\n    import other\nimport other\n---\nassert port", REFUTED),
    ("n = 0\nif port:\n    import other\nimport other\nassert n == 1\n---\nn += 1", PROVED),
    ("import other\nx = other.size + 1\nassert x > 14\n---\nsize = pkt.len", PROVED),
    ("import other\nassert other.x != 5\n---\nif port:\n    x = 1", REFUTED),
    (
        "from state import seen\nif port:\n    import other\ninvariant(len(seen) == 0)\n"
        "---\nfrom state import seen\nassert not seen",
        PROVED,
    ),
    ("if pkt.udp:\n    assert pkt.udp.payload is not None", PROVED),
    ("assert (None is pkt.tcp) == (not pkt.tcp)", PROVED),
    ("assert (out.ports is DROP) == (pkt.len <= 100)", PROVED),
    ("pkt.data = ...\nif pkt.len > 100:\n    return BROADCAST, pkt", PROVED),
    ("def never_called():\n    assert False", VACUOUS),
    ("return\nassert False", VACUOUS),
    (EITHER_IP + "if pkt.ip:\n    assert ip.total_length >= 20", PROVED),
    (EITHER_IP + "assert ip.total_length >= 20", REFUTED),
    (EITHER_IP + "ip.ttl = 1\nassert True", REFUTED),
    (COPY + "assert h.data == bytes([7, pkt.data[1]])", PROVED),
    (COPY + "assert pkt.data[0] == 7", REFUTED),
]


@pytest.mark.parametrize(("text", "verdict"), VERDICTS)
def test_a_spec_gets_its_verdict(text, verdict, nf, tmp_path):
    assert verify(nf, [write_specs(tmp_path, text)], 60, tmp_path).verdict is verdict
