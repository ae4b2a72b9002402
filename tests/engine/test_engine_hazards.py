"""What no single native run can show: faults that sanitizers miss, and what C leaves open."""

import pytest
from vigil.toolchain.engine.explore import explore
from vigil.toolchain.locate import NfSource
from vigil.toolchain.program import compile_nf
from vigil.validator.interface import PROCESS
from vigil.validator.solver import Solver

SWAP = "static void f(uint8_t *restrict a, uint8_t *restrict b) { *a = *b; }"
# As (the kind of the first possible hazard, definitions, statements, any other files).
CASES = {
    "bcmp has no sign": ("abort", "", "if (d[0] < d[1]) assert(bcmp(d, d + 1, 1) < 0);"),
    "memcmp has a sign": (None, "", "if (d[0] < d[1]) assert(memcmp(d, d + 1, 1) < 0);"),
    "memcmp has no size": ("abort", "", "assert(memcmp(d, d + 1, 1) <= 255);"),
    "literals may overlap": ("abort", "", 'const char *a = "ab", *b = "b"; assert(a + 1 != b);'),
    "objects may touch": ("abort", "", "char a[1], b[1], *p = a + 1; assert(p != b);"),
    "constant_p is open": ("abort", "", "int x = 1; assert(!__builtin_constant_p(x));"),
    "a false assumption": ("assumption", "", "int x = d[0]; __builtin_assume(x < 255);"),
    "a broken restrict": ("restrict", SWAP, "f(d, d + (d[0] & 1));"),
    "a kept restrict": (None, SWAP, "f(d, d + 1 + (d[0] & 1));"),
    "a far pointer": ("pointer", "", "uint8_t *p = d + 15; (void)p;"),
    "a pointer to the end": (None, "", "uint8_t *p = d + pkt->len; (void)p;"),
    "half an element apart": ("pointer", "", "d[0] = (short *)(d + (d[0] & 1)) - (short *)d;"),
    "a wide access": ("alignment", "", "*(uint32_t *)d = 0;"),
    "an endless loop": ("termination", "", "for (int n = d[0]; n == 7;) {}"),
    "a missing result": (
        "uninitialised",
        "static int f(int x) { if (x) return 1; }",
        "d[0] = f(d[0]);",
    ),
    "an ignored result": (None, "static int f(int x) { if (x) return 1; }", "f(d[0]);"),
    "the least magnitude": (
        "arithmetic",
        "",
        "d[0] = __builtin_elementwise_max(1, abs((int)(d[0] * 1u << 24)));",
    ),
    "clzg with no fallback": ("arithmetic", "", "d[0] = __builtin_clzg((unsigned)d[0]);"),
    "no prototype": (
        None,
        "int f(), g();",
        "d[0] = f(1) + g();",
        "int f(int x) { return x; } int g() { return 1; }",
    ),
    "no prototype, misused": ("call", "int f();", "d[0] = f(1L);", "int f(int x) { return x; }"),
    "a pointer with no prototype": (
        None,
        "static int f() { return 1; }",
        "int (*p)() = f; d[0] = p();",
    ),
    "a pointer with more arguments": (
        "call",
        "static int f(int x) { return x; }",
        "int (*p)(int, ...) = (void *)f; p(1);",
    ),
    "container_of": (
        None,
        "struct s { int a, b; };",
        "struct s x = {1, 2}; d[0] = ((struct s *)((char *)&x.b - 4))->a;",
    ),
    "odd widths": (None, "", "unsigned _BitInt(7) x[2] = {1, d[0]}; d[0] = x[d[1] & 1];"),
    "an empty struct": (
        None,
        "static const struct { struct {} e; int n; } t = {.n = 1};",
        "const int *p = &t.n; d[0] = *p;",
    ),
    "a table's distance": (
        None,
        "static const int t[4];",
        "const int *p = t + (d[0] & 3); d[0] = (p - t) + (&t[3] - t);",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_first_possible_hazard(tmp_path, name):
    kind, definitions, statements, *others = CASES[name]
    headers = "".join(f"#include <{h}.h>\n" for h in ("assert", "stdlib", "string", "vigil/nf"))
    main = (
        f"{headers}{definitions}\nvig_verdict nf_process(vig_packet *pkt, vig_time now) {{\n"
        f"uint8_t *d = pkt->data;\n{statements}\nreturn VIG_BROADCAST;\n}}\n"
    )
    files = {tmp_path / f"nf{at}.c": text for at, text in enumerate([main, *others])}
    for path, text in files.items():
        path.write_text(text)
    program, solver = compile_nf(NfSource("nf", tuple(files), ())), Solver(120)
    hazards = explore(program.module, program.interface, PROCESS, solver).hazards
    first = next((hazard for hazard in hazards if solver.solve(hazard.condition)), None)
    assert (first and first.kind) == kind, first
