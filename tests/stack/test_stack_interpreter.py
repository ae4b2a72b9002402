"""Both of the stack's machines agree with native code, and catch each kind of fault."""

import ctypes
import math
from functools import partial

import pytest
from engine_generator import IDIOMS, LEAST_FRAME, Generator
from kit import put_bytes
from stack_kit import PRELUDE, bitcode_of, twins_of
from vigil.toolchain.clang import find_clang
from vigil.toolchain.native_tools import run_tool
from vigil.toolchain.stack.code import Code
from vigil.toolchain.stack.concrete import Concrete
from vigil.toolchain.stack.heap import Fleeting
from vigil.toolchain.stack.paths import Oracle, Path, paths
from vigil.toolchain.stack.symbolic import Symbolic
from vigil.toolchain.stack.values import FaultError, Pointer
from vigil.validator.errors import UndecidedError
from vigil.validator.models import Model
from vigil.validator.solver import Solver
from vigil.validator.terms import lift, unknown

ENTRY = """
u64 entry(int which, u8 *data, i64 now) {
  vig_packet pkt = {.data = data, .len = %d};
  u128 h = 0;
  switch (which) { %s }
  return h ^ (h >> 64) * 0x9e3779b97f4a7c15u;
}"""
BYTES = [unknown(f"input {at}", 0, 255) for at in range(LEAST_FRAME)]
NOW = unknown("input time", 0, (1 << 62) - 1)
# The others need the C library, or features that the stack does not use and its prover refuses.
KNOWN_IDIOMS = (
    *("comparisons", "operators", "checked_arithmetic", "small_structs", "large_structs"),
    *("unions", "bit_fields", "packed_headers", "constant_tables", "function_tables"),
    *("long_pointer_table", "pointers_in_memory", "cursors", "qualified_parameters"),
    *("recursion", "open_loops", "tangled_jumps", "cleanups"),
)


class Following(Oracle):
    """It allows only the path of one input."""

    def __init__(self, model):
        super().__init__(Solver(60))
        self.model = model

    def possible(self, known, question):
        return bool(self.model(question))


def concretely(code, which, data, now):
    machine = Concrete(code, math.inf)
    put_bytes(machine, place := machine.allocate(len(data), 2, "the input"), data)
    return machine.call("entry", [which, place, now])


def symbolically(code, routines, which, data, now):
    values = zip([*BYTES, NOW], [*data, now], strict=True)
    model = Model({term.param: {(): value} for term, value in values})
    machine = Symbolic(code, routines, Path(Following(model), [], []))
    block = Fleeting("the input", len(data), 2)
    machine.put(block, [(at, 1, byte) for at, byte in enumerate(BYTES)])
    return model(lift(machine.call("entry", [which, Pointer(block, 0), NOW])))


def compare_with_native(generator, scenes, folder, inputs):
    arms = "".join(f"case {at}: h = {name}(&pkt, now); break;" for at, name in enumerate(scenes))
    bitcode = bitcode_of(generator.one_of(scenes) + ENTRY % (LEAST_FRAME, arms), folder, ["entry"])
    library = folder / "native.so"
    flags = ("-O2", "-w", "-shared", "-fPIC", "-o", library, "-x", "ir", "-")
    run_tool(find_clang(), *flags, source=bitcode)
    native = ctypes.CDLL(str(library)).entry
    native.argtypes = ctypes.c_int, ctypes.c_char_p, ctypes.c_int64
    native.restype = ctypes.c_uint64
    code, routines = Code([bitcode]), {}
    for which in [*range(len(scenes))] * inputs:
        given = generator.input()
        data, now = given.frame[:LEAST_FRAME], given.now
        wanted = native(which, ctypes.create_string_buffer(data), now)
        assert concretely(code, which, data, now) == wanted, (scenes[which], given)
        assert symbolically(code, routines, which, data, now) == wanted, (scenes[which], given)


@pytest.mark.parametrize("seed", range(3))
def test_random_programs_give_native_results(tmp_path, seed):
    generator = Generator(seed)
    compare_with_native(generator, [generator.random_scene() for _ in range(6)], tmp_path, 2)


def test_idioms_give_native_results(tmp_path):
    generator, by_name = Generator(0), {idiom.name: idiom for idiom in IDIOMS}
    scenes = [generator.template_scene(by_name[name]) for name in KNOWN_IDIOMS]
    compare_with_native(generator, scenes, tmp_path, 2)


DEFINITIONS = """
static int first(int *p) { return *p; }
static int *dangling(void) { int x = 1; return &x; }
static u64 wide(int n, ...) { va_list a; va_start(a, n); return va_arg(a, u64); }
typedef struct { u64 a[4]; } big;
static u64 spoil(big b) { return b.a[0] = 9; }
static u64 spoil_there(big *b) { return b->a[0] = 9; }
static int deep(int n) { return n ? deep(n - 1) : 0; }
static const int table[2] = {1, 2};
extern void absent(void) __attribute__((weak));
"""
# The body of a function of n, which is 0 to 3, and what its wrong twin is told when n is 3.
FAULTS = {
    "add": ("int x = @0x7ffffffc@0x7ffffffd@ + n;", "overflows"),
    "sub": ("i64 x = INT64_MIN + @3@2@ - n;", "overflows"),
    "mul": ("int x = @0x2aaaaaaa@0x2aaaaaab@ * n;", "overflows"),
    "shift": ("u32 x = 1u << (n + @28@29@);", "too far"),
    "shift_right": ("i64 x = -1L >> (n + @60@61@);", "too far"),
    "division": ("int x = 7 % (@4@3@ - n);", "divides by zero"),
    "least": ("int x = INT32_MIN / (n - @5@4@);", "overflows"),
    "zeros": ("int x = __builtin_ctz(@4@3@ - n);", "zero bits of 0"),
    "past_the_end": ("int a[@4@3@]; a[n] = 1;", "the local `a`"),
    "before_the_start": ("int a[4]; a[@3@2@ - n] = 1;", "outside|unset"),
    "there_and_back": ("int a[@3@2@]; int *p = a + n; p[-n] = 1;", "outside|unset"),
    "from_outside": ("u8 a[4], *p = (void *)a + @4@5@; p[-2] = 1;", "outside|unset"),
    "null": ("int x = 0; first(n == @4@3@ ? 0 : &x);", "null pointer"),
    "returned": ("int x = 0; first(n == @4@3@ ? dangling() : &x);", "life|not own"),
    "out_of_scope": ("int x, *p = &x; if (n == @4@3@) { int y; p = &y; } *p = 1;", "life|not own"),
    "constant": ("int x, *p = n == @4@3@ ? (int *)table : &x; *p = 1;", "constant|not own"),
    "misaligned": ("u32 a[3]; *(u32 *)((u8 *)a + (n == 3) * @4@2@) = 1;", "alignment"),
    "aligned_by_chance": ("@_Alignas(4)@@ u8 a[9]; *(u32 *)(a + @4@3@) = n;", "alignment"),
    "half_aligned": ("u64 a[4] __attribute__((aligned(16))); *(u128 *)(a + @2@1@) = n;", "align"),
    "unset": ("int x __attribute__((uninitialized)); if (n < @4@3@) x = 1; x++;", "unset"),
    "bool": ("union { u8 a; bool b; } u = {n / @2@1@}; bool b = u.b;", "neither 0 nor 1"),
    "overlap": ("u8 a[8]; memcpy(a, a + @3@2@, n);", "overlap"),
    "long_copy": ("u8 a[@3@2@], b[8]; memmove(a, b, n);", "the local `a`"),
    "long_fill": ("u8 a[@3@2@]; memset(a, 1, n);", "the local `a`"),
    "long_comparison": ("u8 a[@3@2@], b[8]; memcmp(a, b, n);", "the local `a`"),
    "half_a_pointer": ("int x, *p = &x; memset(&p, 0, n == @4@3@); *p = 1;", "unset"),
    "unreachable": ("if (n == @4@3@) __builtin_unreachable();", "never reached"),
    "other_type": ("int x; ((@int@long@ (*)(int *))first)(&x);", "another type"),
    "weak": ("@if (absent)@@ absent();", "not a function"),
    "recursion": ("deep(n * @10@40@);", "deep"),
    "unrelated": ("int a[2], b[2]; bool x = a < @a@b@ + 1;", "different objects"),
    "adjacent": ("int a[@4@3@], b[2]; bool x = a + n == b;", "may be outside"),
    "reused": (
        "int x, *p = &x; { int y; @@p = &y;@ } int z; REQUIRE(p != &z);",
        "traps|same address",
    ),
    "merged": ('const char *p = "cab", *q = @p@"ab"@; REQUIRE(p + 1 != q);', "same address"),
    "numbered": ("int x; REQUIRE(&x != (int *)@-1@0x200000@);", "same address"),
    "narrow_argument": ("REQUIRE(wide(0, @(u64)@@n) < 4);", "unset"),
    "by_value": ("big b = {{1}}; @spoil(b)@spoil_there(&b)@; REQUIRE(b.a[0] == 1);", "traps"),
    "three_bytes": (
        "union { u8 b[4]; struct __attribute__((packed)) { u32 a : 20; } s; } u;"
        "u.b[3] = 7; u.s.a = n; REQUIRE(u.b[3] == @7@0@);",
        "traps",
    ),
    "atomics": (
        "int x = 1, e = n; __atomic_fetch_add(&x, 2, 0);"
        "bool did = __atomic_compare_exchange_n(&x, &e, 9, 0, 0, 0);"
        "REQUIRE(e == 3 && did == (n == 3) && __atomic_load_n(&x, 0) == (did ? @9@3@ : 3));",
        "traps",
    ),
}
ONLY_AT_START = {
    "neighbour": (
        "u8 a[8], b[200]; u64 p = (u64)a, q = (u64)b; *(u8 *)(p + @7@128@) = 1;",
        "wild pointer",
    ),
}


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    cases = (FAULTS | ONLY_AT_START).items()
    text = "".join(f"void try_{name}(int n) {{ {body} }}\n" for name, (body, _) in cases)
    return [Code([one]) for one in twins_of(DEFINITIONS + text, tmp_path_factory.mktemp("c"))]


def run_each(code, name):
    for n in range(4):
        Concrete(code, math.inf).call(name, [n])


def explore(code, name):
    for path in paths(Oracle(Solver(60))):
        Symbolic(code, {}, path).call(name, [path.fresh("n", 0, 3)])


@pytest.mark.parametrize(
    ("name", "run"),
    [(name, run) for name in FAULTS for run in (run_each, explore)]
    + [(name, run_each) for name in ONLY_AT_START],
)
def test_a_fault_is_caught_and_its_twin_passes(twins, name, run):
    right, wrong = (partial(run, code, f"try_{name}") for code in twins)
    right()
    with pytest.raises(FaultError, match=(FAULTS | ONLY_AT_START)[name][1]):
        wrong()


@pytest.mark.parametrize(
    "text",
    [
        'void f(void) { __asm__ volatile("nop"); }',
        'void f(void) {} __asm__("nop");',
        'void f(void) {} void g(void) __attribute__((alias("f")));',
        "void g(void); void f(void) { g(); }",
        "int g; void f(void) { __builtin_assume(g); }",
        "double g; void f(void) { g += 1; }",
        "_Thread_local int g; void f(void) { g = 1; }",
    ],
)
def test_what_the_prover_does_not_know_is_undecided(tmp_path, text):
    bitcode = bitcode_of(PRELUDE + text, tmp_path, "fg")
    with pytest.raises(UndecidedError):
        Concrete(Code([bitcode]), math.inf).call("f", [])
