"""A walk from length to length in a packet is proved, and its faults get examples."""

from random import Random

import pytest
from forked import verify
from kit import counterexample, write_nf
from marks import slow
from vigil.toolchain.engine.path import Path, join
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf
from vigil.validator.hops import walks_far
from vigil.validator.interface import FRAME_BYTE
from vigil.validator.models import Model, applications, subterms
from vigil.validator.solver import Solver
from vigil.validator.tables import Table
from vigil.validator.terms import FALSE, TRUE, const, eq, ite, unknown
from vigil.validator.world import table_axioms

WALK = """
static uint32_t name_length(const uint8_t *name, uint32_t size) {
  uint32_t at = 0;
  while (at < 40 && at < size) {
    uint8_t label = name[at];
    if (label == 0)
      return at + 3 <= size ? at + 3 : 0;
    if (label > 63)
      return 0;
    at += 1 + label;
  }
  return 0;
}
"""
BODY = """
uint32_t start = 14 + 4 * (pkt->data[2] & 3);
if (pkt->len < start)
  return VIG_DROP;
uint32_t length = name_length(pkt->data + start, pkt->len - start);
vig_store16(pkt->data, length);
pkt->data[3] = pkt->data[start + length - 1];
return vig_forward(1);
"""
SPEC = """
def name_length(data):
    at = 0
    for _ in range(20):
        if at >= 40 or at >= len(data) or data[at] > 63:
            return 0
        if data[at] == 0:
            return at + 3 if at + 3 <= len(data) else 0
        at += 1 + data[at]
    return 0


start = 14 + pkt.data[2] % 4 * 4
if pkt.len >= start:
    assert out.pkt.data[0:2] == name_length(pkt.data[start : pkt.len])
"""
OPTIONS = """
uint32_t at = 14, found = 0;
while (at + 2 <= 54 && at + 2 <= pkt->len && pkt->data[at + 1] >= 2) {
  found += pkt->data[at] == 8;
  at += pkt->data[at + 1];
}
return found ? VIG_DROP : vig_forward(1);
"""


def test_a_name_is_proved_to_end_where_the_spec_has_it(tmp_path):
    assert verify(write_nf(tmp_path, BODY, WALK, SPEC))["verdict"] == "proved"


def test_a_walk_that_only_its_lengths_bring_to_an_end_is_safe(tmp_path):
    assert verify(write_nf(tmp_path, OPTIONS))["verdict"] == "proved"


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("at < size", "at <= size"),
        ("at + 3 <= size", "at + 2 <= size"),
        ("at += 1 + label", "at += 1 + label + (at == 36)"),
        pytest.param("at < 40", "at < 41", marks=slow),
        pytest.param("label > 63", "label > 30", marks=slow),
        pytest.param("? at + 3 :", "? at + 2 :", marks=slow),
        pytest.param("pkt->len - start)", "pkt->len - 14)", marks=slow),
        pytest.param("data + start,", "data + 14,", marks=slow),
    ],
)
def test_a_fault_in_a_walk_is_refuted(right, wrong, tmp_path):
    body, walk = (text.replace(right, wrong) for text in (BODY, WALK))
    assert (body, walk) != (BODY, WALK)
    assert counterexample(verify(write_nf(tmp_path, body, walk, SPEC)))


def test_a_fault_that_only_the_longest_name_shows_is_refuted(tmp_path):
    spec = SPEC.replace("range(20)", "range(19)")
    assert counterexample(verify(write_nf(tmp_path, BODY, WALK, spec)))


SIGNING = """
if (pkt->len < 200)
  return VIG_DROP;
uint32_t at = 0;
for (int i = 0; i < 14; i++) {
  uint8_t label = pkt->data[14 + at];
  if (label == 0 || label > 3)
    return VIG_DROP;
  at += 1 + label;
}
uint8_t last = pkt->data[14 + at], key[16] = {0}, iv[12] = {0}, tag[16];
pkt->data[pkt->data[14]] = 0;
vig_gmac_sign(key, iv, pkt->data, 8, false, tag);
vig_store32(pkt->data + 180, vig_load32(tag) + last);
pkt->data[184] = last;
return vig_forward(1);
"""
WHOLE_OR_WIPED = """
def tag(data):
    return gmac((0).to_bytes(16), (0).to_bytes(12), data + (0).to_bytes(1)) // 2**96


if pkt.len >= 200 and not out.dropped:
    got = (int(out.pkt.data[180:184]) - out.pkt.data[184]) % 2**32
    assert got == tag(pkt.data[0:8]) or got == tag((0).to_bytes(8))
"""
GMAC = "#include <vigil/gmac.h>\n"


def test_a_length_that_picks_one_byte_of_a_signed_string_does_not_pick_all(tmp_path):
    assert counterexample(verify(write_nf(tmp_path, SIGNING, GMAC, WHOLE_OR_WIPED)))


@pytest.mark.parametrize(("room", "verdict"), [(3, "proved"), (2, "refuted")])
def test_a_walk_may_start_where_a_tag_says(room, verdict, tmp_path):
    signing = "uint8_t key[16] = {0}, tag[16];\nvig_gmac_sign(key, key, pkt->data, 8, false, tag);"
    body, walk = (
        BODY.replace("pkt->data[2]", "tag[0]"),
        WALK.replace("3 <= size", f"{room} <= size"),
    )
    assert verify(write_nf(tmp_path, signing + body, GMAC + walk))["verdict"] == verdict


TWO_TURNS = """from state import t
if pkt.len >= 4000:
    at = 0
    for i in range(14):
        before = at
        at += pkt.data[14 + at]
        if i == 3:
            assert not (before == 3 and at == 4 and {})
    assert {}
"""
POOL, LIST = "NF_STATE(t, pool, 1);", "NF_STATE(t, list, 100, uint8_t, 1, N);"
BOUND = "NF_CONFIG(N, uint8_t, 8, 0, 100);"


@pytest.mark.parametrize(
    ("table", "happens", "true"),
    [
        (POOL, "0 not in t", "not (at in t and at >= 1)"),
        (LIST, "N == 0", "at >= len(t) or t[at] <= N"),
    ],
)
@pytest.mark.parametrize("verdict", ["refuted", "proved"])
def test_a_true_claim_at_a_later_place_hides_no_false_one(table, happens, true, verdict, tmp_path):
    spec = TWO_TURNS.format(happens if verdict == "refuted" else "at == 5", true)
    assert verify(write_nf(tmp_path, before=BOUND + table, spec=spec))["verdict"] == verdict


@pytest.mark.parametrize("table", [POOL, LIST, "NF_STATE(t, map, 256, uint8_t, uint8_t);"])
@pytest.mark.parametrize("stray", [-6, 1 << 40])
def test_a_read_at_what_is_no_key_rules_out_no_table(table, stray, tmp_path):
    interface = compile_nf(locate(str(write_nf(tmp_path, before=BOUND + table)))).interface
    (kind,), key = interface.tables, unknown("hops key", -9, 1 << 41)
    it = Table.at_start(kind)
    axioms = table_axioms(kind, applications([it.start.has(key), it.start.has(0)]))
    size = 256 if "map" in table else 0
    real = eq(it.size, size) & eq(interface.setting_values["N"], 0) & ~it.start.has(key)
    assert Solver(60).solve(axioms & real & eq(key, stray))


SEARCHING = """
if (pkt->len < 4000 || vector_length(t) != 4)
  return VIG_DROP;
uint32_t at = 0;
for (int i = 0; i < 14; i++)
  at += pkt->data[14 + at];
vig_rule first;
vector_get(t, 0, &first);
uint32_t found = vector_first_match(t, &(vig_traffic){0});
pkt->data[0] ^= ((found == 3) & (first.direction == 3) & (first.action == 0)) |
                ((pkt->data[14] == 0) & (at != 0));
return vig_forward(1);
"""


def test_an_example_has_no_rule_that_its_search_passes_over(tmp_path):
    table = "#include <vigil/rules.h>\nNF_STATE(t, list, 4, vig_rule);"
    spec = """from state import t
if pkt.len >= 4000 and len(t) == 4 and t[3].direction == 3 and t[3].action == 0:
    assert out.pkt.data == pkt.data
"""
    assert verify(write_nf(tmp_path, SEARCHING, table, spec))["verdict"] == "proved"


def test_choices_that_share_their_arms_are_not_gone_through_one_by_one():
    a, b = FRAME_BYTE(0), FRAME_BYTE(1)
    for at in range(60):
        a, b = ite(eq(FRAME_BYTE(20 + at), 1), b, a), ite(eq(FRAME_BYTE(20 + at), 2), a, b)
    for _ in range(13):
        a = FRAME_BYTE(a)
    assert not walks_far(eq(a, 7))


START, OTHER, SIZE = (unknown(f"hops {name}", 0, 60) for name in ("start", "other", "size"))


def chain(start, turns, past, failure, limit):
    at, exits = FALSE, []
    for _ in range(turns):
        label = FRAME_BYTE(start + at)
        exits += (at >= limit, const(failure)), (eq(label, 0), at + past)
        at += label + 1
    found = const(failure)
    for when, result in reversed(exits):
        found = ite(when, result, found)
    return found


@pytest.mark.parametrize("seed", range(8))
def test_the_facts_of_two_walks_hold_in_every_model(seed):
    pick, ends = Random(seed), Solver(60).walk_ends
    a = chain(START, 16, 1, 0, SIZE)
    like = seed < 2
    turns, more = (16, 0) if like else (pick.choice([14, 16]), pick.choice([0, 1]))
    b = chain(OTHER, turns, pick.choice([1, 5]), pick.choice([0, -1, 3 * (not like)]), SIZE + more)
    names = [ends.outline(it + SIZE) - SIZE for it in (a, b)]
    facts = ends.facts(eq(START, OTHER) & (names[0] <= names[1]))
    assert set(names) <= set(subterms([facts]))
    for _ in range(300):
        cells = [pick.choice([0, *[1] * pick.choice([2, 40]), 2]) for _ in range(200)]
        start = pick.randrange(3)
        values = {START: start, OTHER: pick.choice([start, 1]), SIZE: pick.randrange(61)}
        model = Model(rules={FRAME_BYTE: cells.__getitem__}).with_values(values)
        assert model.with_values({names[0]: model(a), names[1]: model(b)})(facts)


def test_exits_that_meet_in_any_order_leave_the_path_as_it_was():
    tests = [unknown(f"hops exit {at}", 0, 1) for at in range(4)]
    root = going = Path(None, TRUE).assuming(START > 3)
    exits = []
    for test in tests:
        exits.append(going.assuming(test))
        going = going.assuming(~test)
    even, odd = (join(*exits[side::2])[0] for side in (0, 1))
    assert join(join(even, going)[0], odd)[0] is root
    assert join(even, odd)[0].term is not root.term
