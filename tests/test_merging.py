"""Merging equal terms, and the facts of products, lose no model."""

from itertools import product
from random import Random

import pytest
from forked import verify
from kit import counterexample, write_nf
from vigil.validator.bits import bits, bitwise
from vigil.validator.blasting import has_nonlinear
from vigil.validator.errors import UndecidedError
from vigil.validator.merging import merged
from vigil.validator.models import Model, subterms
from vigil.validator.products import facts_between, facts_of, without_products
from vigil.validator.solver import Solver
from vigil.validator.terms import Function, all_of, clamp, const, eq, ite, quotient, unknown

A, B, C = (unknown(f"merging {name}", 0, 5) for name in "abc")
BYTE = Function("merging byte", 0, 255)
EVERY_MODEL = [
    Model(rules={BYTE: lambda at: at * 37 % 11}).with_values(
        dict(zip((A, B, C), each, strict=True))
    )
    for each in product(range(6), repeat=3)
]


def value(pick, depth):
    if depth == 0:
        return pick.choice([A, B, C, const(pick.randrange(6))])
    x, y = value(pick, depth - 1), value(pick, depth - 1)
    plain = x + y, clamp(x - y, 0, pick.randrange(1, 6)), ite(x <= pick.randrange(6), x, y), BYTE(x)
    return pick.choice([*plain, x * y, bits(x - y, 0, 16), bitwise("bitxor", x, y)])


def case(pick):
    tests = (pick.choice([eq(A, B), A <= C, eq(A + 1, C), B > 2]) for _ in range(2))
    claims = (value(pick, 2) * value(pick, 1) <= value(pick, 2) * A for _ in range(2))
    return all_of(tests) & all_of(claims)


def by_search(condition):
    return next((model for model in EVERY_MODEL if model(condition)), None)


def only_the_first():
    answers = [by_search]

    def example(condition):
        if not answers:
            raise UndecidedError
        return answers.pop()(condition)

    return example


def test_no_model_is_lost():
    smaller = 0
    for seed in range(150):
        before = case(Random(seed))
        after, _ = merged(before, (), by_search)
        assert all(model(after) for model in EVERY_MODEL if model(before)), seed
        smaller += len(subterms([after])) < len(subterms([before]))
    assert smaller > 30


def test_nothing_is_merged_on_the_word_of_examples_alone():
    for seed in range(40):
        before = case(Random(seed))
        after, _ = merged(before, (), only_the_first())
        assert all(model(before) == model(after) for model in EVERY_MODEL), seed


def test_a_product_of_equal_bytes_becomes_one_term():
    differ = ~eq(BYTE(A + 1) * B, BYTE(ite(B > 2, C, B)) * B)
    assert merged(eq(A + 1, C) & (B > 2) & differ, (), by_search)[0].hi == 0


def test_a_condition_stays_one_though_its_parts_lose_their_bounds():
    flag = clamp(1 - clamp(A - B, 0, 3), 0, 4)
    before = (A >= B) & (A <= B + 1) & (ite(flag, BYTE(A), C) * A > 4)
    after, _ = merged(before, (), by_search)
    assert all(model(before) == model(after) for model in EVERY_MODEL)


def test_a_condition_without_its_products_loses_no_model():
    changed = 0
    for seed in range(60):
        before = case(Random(seed))
        after = (change := without_products(before))(before)
        tests = {change(it): it for it in subterms([before]) if it.op in ("le", "eq")}
        names = {new: old for new, old in tests.items() if new.op == "apply"}
        assert not has_nonlinear(after)
        for model in EVERY_MODEL:
            values = {new: model(old) for new, old in names.items()}
            assert model.with_values(values)(after) == model(before), seed
        changed += bool(names)
    assert changed > 30


def test_the_facts_of_products_and_quotients_are_true():
    x, y = (unknown(f"merging wide {name}", -(1 << 63), 1 << 63) for name in "xy")
    rate = unknown("merging rate", -3, 1000)
    edges = [0, 1, 7, 1 << 32, (1 << 32) + 1, 1 << 40, 1 << 48, (1 << 48) + 1, 1 << 63]
    edges += [-edge for edge in edges]
    times = [quotient(clamp(it, 0, 1 << 63), const(7)) for it in (x, y)]
    pairs = (x * rate, y * rate), (x * y, y * rate), times, (times[0], x * y)
    facts = [fact for a, b in pairs for fact in (*facts_of(a), *facts_between(a, b, eq))]
    assert len(facts) > 15
    for values in product(edges, edges, (-3, 0, 1, 1000)):
        assert all(map(Model().with_values(dict(zip((x, y, rate), values, strict=True))), facts))


def test_the_gates_see_that_a_rate_times_a_short_time_does_not_wrap():
    now, then = (unknown(f"merging {name}", 0, 1 << 62) for name in ("now", "then"))
    elapsed = quotient(now, const(10**9)) - quotient(then, const(10**9))
    earned = unknown("merging credit", 0, 1000) * (bits(elapsed + (1 << 63), 0, 64) - (1 << 63))
    assert Solver(60).solve_by_gates((then <= now) & (earned < 0), 60) is None


HASHING = """
if (pkt->len < 22 || (pkt->data[0] == 1 && !vig_packet_shrink_front(pkt, 4)))
  return VIG_DROP;
if (!vig_packet_grow_front(pkt, 8))
  return VIG_DROP;
uint64_t fields = vig_load64(pkt->data + 8) ^ vig_load64(pkt->data + 16);
vig_store64(pkt->data, fields * 0x9E3779B97F4A7C15);
return vig_forward(1);
"""
HASHED = """
if 22 <= pkt.len <= 9000:
    inner = pkt.data[4 : pkt.len] if pkt.data[0] == 1 else pkt.data[0 : pkt.len]
    mixed = (int(inner[0:8]) ^ int(inner[8:16])) * 0x9E3779B97F4A7C15 % 2**64
    return 1, frame(mixed.to_bytes(8) + inner)
"""


def test_a_hash_of_bytes_that_have_moved_is_proved(tmp_path):
    assert verify(write_nf(tmp_path, HASHING, spec=HASHED))["verdict"] == "proved"


@pytest.mark.parametrize(("right", "wrong"), [("data + 16", "data + 15"), ("7C15", "7C17")])
def test_a_wrong_hash_is_refuted(right, wrong, tmp_path):
    assert counterexample(verify(write_nf(tmp_path, HASHING.replace(right, wrong), spec=HASHED)))
