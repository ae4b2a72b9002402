"""The engine agrees with native execution on generated C, at all that it accepts."""

import re

import pytest
from engine_compare import check_careless, check_faults, check_idioms, check_random, in_groups
from engine_generator import FAULTS, IDIOMS
from vigil.toolchain import ir_reader
from vigil.toolchain.engine.instructions import OPERATIONS
from vigil.toolchain.engine.intrinsics import INTRINSICS, LIBC, TRAPS
from vigil.toolchain.paths import PLAIN_LIBC


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("engine")


@pytest.mark.parametrize("seed", range(6))
def test_random_programs_give_native_results(folder, seed):
    check_random(folder, seed)


@pytest.mark.parametrize("seed", range(2))
def test_careless_arithmetic_is_a_hazard_just_where_ubsan_stops(folder, seed):
    check_careless(folder, seed)


def accepted():
    libc = [*LIBC, *re.findall(r"^OFFERED .*?(\w+)\(", PLAIN_LIBC.read_text(), re.M)]
    intrinsics = [*INTRINSICS, "stacksave", "stackrestore", "lifetime.start", "lifetime.end"]
    return {
        *OPERATIONS,
        *ir_reader._OPCODES.values(),  # with the terminators, phi and call
        *(f"icmp {predicate}" for predicate in ir_reader._PREDICATES.values()),
        *("add nsw", "sub nsw", "mul nsw", "mul nuw", "sdiv exact", "load bool"),
        *(f"llvm.{name}" for name in intrinsics),
        *(f"{name}()" for name in [*libc, "vig_emit", "vig_log"]),
        *(message for _, message in TRAPS.values()),
    }


def test_all_that_is_accepted_is_executed_and_agrees(folder):
    executed = set()
    for seed, idioms in enumerate(in_groups(IDIOMS, 5)):
        executed |= check_idioms(folder, seed, idioms)
    for seed, faults in enumerate(in_groups(FAULTS, 20)):
        features, seen = check_faults(folder, seed, faults)
        executed |= features
        both_ways = ({(at, False), (at, True)} for at in range(len(faults)))
        one_sided = [f.name for f, both in zip(faults, both_ways, strict=True) if both - seen]
        assert not one_sided, f"the inputs must both meet and avoid {one_sided}"
    assert not accepted() - executed, f"never executed: {sorted(accepted() - executed)}"
