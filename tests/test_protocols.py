"""Protocol proofs, on an NF that numbers its frames."""

from functools import partial

import pytest
from kit import counterexample, write_nf
from vigil.toolchain.report_data import error_data, report_data
from vigil.toolchain.store import open_store
from vigil.toolchain.supervise import supervise
from vigil.toolchain.verify_protocol import verify_protocol
from vigil.validator.errors import InputError
from vigil.validator.packing import SOLVER, pack, unpack
from vigil.validator.solver import Solver

STATE = """\
NF_CONFIG(STEP, uint8_t, 1, 1, 9);
NF_STATE(last, cell, uint32_t);
NF_STATE(seen, emap, 4, uint8_t, uint8_t);
NF_STATE(given, map, 4, uint8_t, uint8_t);
NF_LOAD(given);"""
BODY = """\
uint32_t number;
cell_get(last, &number);
if (number > 1000)
  return VIG_DROP;
number += STEP;
cell_set(last, &number);
emap_put(seen, pkt->data + 4, pkt->data + 5, now);
vig_store32(pkt->data, number);
return vig_forward(1);"""
SPEC = """\
from state import last, seen
COMPLETE = True
if last.value > 1000:
    return DROP
last.value += STEP
seen[pkt.data[4]] = (pkt.data[5], now)
pkt.data[0:4] = last.value
invariant(all(seen.stamp(key) <= now for key in seen))
return 1, pkt
"""
NODES = 'a = node("counter")\nb = node("counter")\nused = ghost(key(number=32), count=1)\n'
UNIQUE = """\
def a_process():
    if not out.dropped:
        number = named(int(out.pkt.data[0:4]))
        assert number not in used, "a number comes twice"
        used[number] = 1
"""
BOUND = "invariant(all(number <= a.last.value for number in used))\n"
NO_RESTART = "def a_restart():\n    assume(False)\n"


TABLE = "t = anything(key(at=8), value=8)\n"


CHANGES_A_COPY = """\
def a_process():
    copy = pkt.copy()
    copy.data[0] = 0
    def f(x):
        was = copy.data[0]
        copy.data[0] = 1
        return was == 0
    lemma(f, 1)
    assert out.dropped
"""


def with_lemma(holds, numbers, before="pass"):
    return (
        f"def f(x):\n    return {holds}\ndef a_process():\n    {before}\n    lemma(f, {numbers})\n"
    )


def check(folder, text, spec=SPEC, state=STATE, **options):
    write_nf(folder / "counter", BODY, state, spec)
    (folder / "protocol.py").write_text(text)
    try:
        return report_data(
            supervise(partial(verify_protocol, "it", folder / "protocol.py", 120, **options), 240)
        )
    except InputError as error:
        return error_data(error)


def test_a_true_claim_is_proved_with_its_assumptions_listed(tmp_path):
    data = check(tmp_path, "\ufeff" + (NODES + UNIQUE + BOUND + NO_RESTART).replace("\n", "\r\n"))
    assert data["verdict"] == "proved"
    notes = data["findings"][0]["assumptions"]
    assert [note["where"]["source"].strip() for note in notes] == ["assume(False)"]
    assert "counter" in data["assumptions"]["nodes"]


def test_a_proof_is_cached_until_the_protocol_a_nodes_spec_or_its_c_changes(tmp_path):
    def as_on_a_cluster(tasks, _):
        for at, task in enumerate(unpack(pack(tasks, {})[0], {SOLVER: Solver(120)})):
            yield at, task()

    def outcome(text=NODES + UNIQUE + BOUND + NO_RESTART, **changes):
        data = check(tmp_path, text, store=open_store(), cluster=as_on_a_cluster, **changes)
        return data["verdict"], bool(data["cached"])

    assert [outcome(), outcome()] == [("proved", False), ("proved", True)]
    assert outcome(NODES + UNIQUE + BOUND) == ("refuted", False)
    assert outcome(spec=SPEC.replace("+= STEP", "+= 0")) == ("refuted", False)
    assert outcome(state=STATE.replace("1, 1, 9", "1, 0, 9")) == ("refuted", False)


def claim(condition):
    return f"def a_process():\n    assert {condition}\n"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (UNIQUE + NO_RESTART, "a number comes twice"),
        (UNIQUE + BOUND, "a: the invariant fails after"),  # a restart loses the count
        (claim("True") + "invariant(a.last.value == 1)", "at first"),
        (claim("True") + "invariant(not a.given)", "invariant fails"),
        (claim("a.STEP == b.STEP"), "fails"),
        (claim("a.PORTS == b.PORTS"), "fails"),
        (claim("b.clock <= now"), "fails"),
        (claim("0 not in b.seen or b.seen.stamp(0) <= now"), "fails"),
        (claim("pkt.ip.ttl >= 0"), "needs that pkt has an IPv4 header"),
        (claim("len(out.draws) == 0"), "fails"),
        (claim("True") + "    used[0] = 2\n", "does not fit"),
        (TABLE + claim("t[1] == 0"), "fails"),
        (TABLE + claim("t[1] == t[2]"), "fails"),
        (TABLE + claim("t[pkt.len] >= 0"), "does not fit"),
        (with_lemma("x < 9", "port % 4"), "the lemma fails"),  # though it is true of this number
        (with_lemma("x > 0 or port > 0", "1", "assume(port > 0)"), "the lemma fails"),
        (with_lemma("x + 1 > x", "port") + "    assert port > 0\n", "the assertion fails"),
        (with_lemma("a.given[x % 256] >= 0", "port"), "not in"),
    ],
)
def test_a_false_claim_is_refuted(tmp_path, text, says):
    assert says in counterexample(check(tmp_path, NODES + text))["message"]


def test_a_constant_table_keeps_its_values_and_a_true_lemma_is_proved(tmp_path):
    kept = "first = ghost(value=9)\ninvariant(first.value in (0, t[7] + 1))\n"
    step = with_lemma("t[x % 256] <= 255", "port") + "    first.value = t[7] + 1\n"
    assert check(tmp_path, NODES + TABLE + kept + step)["verdict"] == "proved"


@pytest.mark.parametrize("wrong", ["7", "port", "port + 1"])
def test_an_invariant_of_a_ghost_is_checked_at_each_key_written_and_at_the_rest(tmp_path, wrong):
    start = "top = ghost(value=8)\ninvariant(all(it <= top.value for it in used))\n"
    step = "def a_process():\n    top.value = max(top.value, port)\n    used[port] = 1\n"
    assert check(tmp_path, NODES + start + step)["verdict"] == "proved"
    more = "    top.value = port\n" if wrong == "port" else f"    used[{wrong}] = 1\n"
    assert (
        "invariant fails" in counterexample(check(tmp_path, NODES + start + step + more))["message"]
    )


def test_a_restart_empties_a_shelf(tmp_path):
    state = STATE + "\nNF_STATE(kept, shelf, 1, uint8_t);"
    flag = "fresh = ghost(value=1)\ninvariant(not fresh.value or len(a.kept.data(0)) == 0)\n"
    text = NODES + flag + "def a_restart():\n    fresh.value = 1\n"
    assert check(tmp_path, text, state=state)["verdict"] == "proved"


def test_what_a_spec_leaves_free_may_be_anything(tmp_path):
    free = SPEC.replace("[0:4] = last.value", "[0:4] = ...")
    data = check(tmp_path, NODES + UNIQUE + BOUND + NO_RESTART, free)
    assert data["verdict"] == "refuted"


@pytest.mark.parametrize(
    "text", ["invariant(a.STEP > 0)", "def a_process():\n    assume(port > 64)\n    assert False\n"]
)
def test_a_claim_that_no_step_reaches_proves_nothing(tmp_path, text):
    assert check(tmp_path, NODES + text)["verdict"] == "vacuous"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("assert False", "no step at top level"),
        ("used[0] = 1", "outside a step"),
        ("def check():\n    assert False\ncheck()", "no step at top level"),
        (claim("False") + claim("True"), "already"),
        ("used = 5", "already"),
        (TABLE + "def a_process():\n    t[0] = 1", "cannot"),
        (TABLE + claim("0 in t"), "a value for every key"),
        (with_lemma("x > 0", "port - 1"), "cannot be negative"),
        (with_lemma("x > 0", "1, 2"), "a number for each parameter"),
        (with_lemma("pkt.ip.ttl > x", "1"), "does too much"),
        (with_lemma("lemma(g, x)", "1") + "def g(y):\n    return y >= 0\n", "cannot use another"),
        (CHANGES_A_COPY, "does too much"),
        (with_lemma("assume(x > 0) or x > 0", "1"), "does too much"),
        ("port = anything(100, 200)", "has a meaning"),
        ("lemma = anything(1, 2)", "has a meaning"),
        ("def on_a():\n    used[0] = 1", "never runs"),
        ("def a_process():\n    used[0] = ...", "not a number"),
        ('c = node("a\\0")', "cannot read"),
        ("def a_proces():\n    pass", "not a function for a node's step"),
        ("def a_tick():\n    pass", "not a function for a node's step"),
        ("def a_process():\n    a.last.value = 0", "cannot change"),
        (claim("len(used) < 5"), "length"),
        ("invariant(a.clock <= now)", "`now`"),
        ("g = ghost(count=0)", "cannot be read"),
        ("a = anything(1, 2)", "declared twice"),
        ('c = node("missing")', "is not a file"),
    ],
)
def test_a_bad_protocol_is_refused_by_line(tmp_path, text, says):
    error = check(tmp_path, NODES + text)["error"]
    assert says in error["message"]
    assert 0 <= error["where"]["line"] - NODES.count("\n") - 1 <= text.count("\n")


@pytest.mark.parametrize("spec", [SPEC.replace("COMPLETE = True", ""), "assume(port)\n" + SPEC])
def test_a_node_needs_a_spec_that_says_all(tmp_path, spec):
    assert "no spec that says all" in check(tmp_path, NODES + UNIQUE, spec)["error"]["message"]
