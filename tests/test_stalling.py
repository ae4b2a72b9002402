"""What the prover does about claims that are slow to decide."""

import pickle
from random import Random
from types import SimpleNamespace

import pytest
from kit import counterexample, verify, write_nf
from marks import slow
from vigil.validator import pace, parallel
from vigil.validator.errors import UndecidedError
from vigil.validator.models import Model, subterms
from vigil.validator.search import Witness
from vigil.validator.solver import Solver
from vigil.validator.stages import Stage
from vigil.validator.terms import eq, quotient, remainder, unknown

FACTORING = """if pkt.len >= 16:
    assert int(pkt.data[0:8]) * int(pkt.data[8:16]) != 0xD6E8FEB86659FD97 * 0x9E3779B97F4A7C55
"""
X, Y, Z, W = (unknown(f"stalling {name}", 1, 1 << 40) for name in "xyzw")
SAME = eq(X, Y) & eq(Z, W)


@slow
def test_a_slow_claim_does_not_hide_a_false_one(tmp_path):
    nf = write_nf(tmp_path, spec=FACTORING + "return DROP\n")
    assert counterexample(verify(nf, "--timeout", "24"))["where"]["line"] == 3


@slow
def test_a_slow_spec_does_not_hide_another_that_is_false(tmp_path):
    nf = write_nf(tmp_path, spec=FACTORING)
    (nf / "wrong.py").write_text("return DROP")
    assert verify(nf, "--timeout", "8")["verdict"] == "refuted"


@slow
def test_a_time_out_names_the_claim_that_is_not_settled(tmp_path):
    nf = write_nf(tmp_path, spec=FACTORING + "return ..., pkt\n")
    last = verify(nf, "--timeout", "10")["findings"][-1]
    assert (last["verdict"], last["where"]["line"]) == ("undecided", 2)


@pytest.mark.parametrize("count", [1, 2, 7, 41, 200])
def test_no_condition_is_skipped_whichever_tries_stall(count):
    conditions = [unknown(f"stalling condition {at}", 0, 1) for at in range(count)]
    for seed in range(20):
        pick = Random(seed)
        true, stalls = pick.choice(conditions), pick.choice([0.2, 0.8, 1])

        def find(condition, _, patience, pick=pick, true=true, stalls=stalls):
            if patience is not None and pick.random() < stalls:
                raise UndecidedError("stalled")
            holds = true in subterms([condition])
            return Witness(Model().with_values({true: 1}), ()) if holds else None

        (solver := Solver(60)).needed_cases = seed % 2
        assert Stage(None, SimpleNamespace(solver=solver, find=find)).first(conditions)[0] is true


def test_forked_workers_hear_which_specs_have_failed():
    failed = parallel.SharedSet(["a.py", "b.py"])
    list(parallel.answers([lambda: failed.add("b.py"), bool], 2))
    assert ("a.py" in failed, "b.py" in failed) == (False, True)
    assert "b.py" not in pickle.loads(pickle.dumps(failed))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (X * Z, Y * W),
        (X * W, Z * Y),
        (quotient(X, Z), quotient(Y, W)),
        (remainder(X, Z), remainder(Y, W)),
    ],
)
def test_the_gates_know_that_equal_operands_give_equal_results(a, b):
    assert Solver(60).solve_by_gates(SAME & ~eq(a, b), 60) is None


@pytest.mark.parametrize(
    "condition",
    [
        eq(X, Y) & ~eq(X * Z, Y * W),
        SAME & ~eq(quotient(X, Z), quotient(W, Y)),
        SAME & ~eq(remainder(X, Z), remainder(W, Y)),
        SAME & ~eq(quotient(X, Z), remainder(Y, W)),
    ],
)
def test_the_gates_match_no_other_products(condition):
    try:
        assert Solver(60).solve_by_gates(condition, 60) is not None
    except UndecidedError as error:  # a model, though its products are wrong
        assert type(error) is not UndecidedError


def test_the_gates_find_an_example_in_which_the_products_are_right():
    rest = unknown("stalling rest", -(1 << 90), 1 << 90)
    condition = eq(X * Y + rest, 12345) & (X > 99) & (Y > 99)
    assert Solver(60).solve_by_gates(condition, 60)(condition)


@pytest.mark.parametrize(("share", "stretch"), [(1, 1), (2, 1), (1 / 4, 4), (0, 8)])
def test_a_try_is_longer_on_a_busy_machine(share, stretch, monkeypatch):
    class Clocks:
        now = 0

        def monotonic(self):
            return self.now

        def process_time(self):
            return self.now * share

    monkeypatch.setattr(pace, "time", clocks := Clocks())
    measured = pace.Pace()
    with measured.measuring():
        clocks.now = 10
    assert measured.by_the_clock(1) == pytest.approx(stretch, rel=0.01)


@slow
def test_a_time_out_names_only_the_slow_claim_of_several(tmp_path):
    easy = "assert pkt.len * 2 > pkt.len + port % 8\n"
    last = verify(write_nf(tmp_path, spec=easy + FACTORING + easy), "--timeout", "20")["findings"][
        -1
    ]
    assert (last["verdict"], last["where"]["line"]) == ("undecided", 3)
    assert "spec.py:" not in last["reason"]


@slow
@pytest.mark.parametrize("spec", [None, "return ..., pkt"])
def test_a_time_out_of_safety_names_the_line_and_the_question(tmp_path, spec):
    body = """unsigned __int128 a = vig_load64(pkt->data); if (pkt->len >= 16 &&
      a * vig_load64(pkt->data + 8) == (unsigned __int128)0xD6E8FEB86659FD97 * 0x9E3779B97F4A7C55)
    return vig_forward(pkt->data[9300]);
  return vig_forward(1);"""
    (found,) = verify(write_nf(tmp_path, body, spec=spec), "--timeout", "10")["findings"]
    assert (found["verdict"], found["where"]["line"]) == ("undecided", 7)
    assert "on whether the NF" in found["reason"]


@pytest.mark.parametrize(
    ("uses", "lines"),
    [("small(1)\nsmall(pkt.len)", [4]), ("def both():\n    small(pkt.len)\nboth()", [4, 5])],
)
def test_an_assertion_in_a_helper_names_its_callers(tmp_path, uses, lines):
    spec = f"def small(number):\n    assert number < 100\n{uses}\n"
    details = counterexample(verify(write_nf(tmp_path, spec=spec)))["details"]
    callers = ", from ".join(f"spec.py:{line}" for line in lines)
    assert details[-1] == {"label": "called at", "text": callers}


def test_an_assertion_in_a_handler_has_no_caller(tmp_path):
    tick, spec = "void nf_tick(vig_time now) {}", "def nf_tick():\n    assert now < 5\n"
    found = counterexample(verify(write_nf(tmp_path, before=tick, spec=spec)))
    assert [each["label"] for each in found["details"]] == ["now"]
