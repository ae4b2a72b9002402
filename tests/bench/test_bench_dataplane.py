"""The data plane's benchmark gives figures only when both sides do the same job."""

import functools
import re

import pytest
from marks import slow

from bench import __main__ as command
from bench import dataplane, prover, report
from bench.dataplane import NFS, Case, CheckFailed, Spread, Tail
from bench.programs import BASELINES, BENCH, build_program

SIZE = 4096
program = functools.cache(build_program)


def rates(nf, kind="steady", settings=(), baseline=None):
    case = Case(nf, SIZE, kind)
    words = dataplane.command(program(nf, baseline), case, 0, None, settings)
    return dataplane.measure_rates(case, words)


def test_the_nat_agrees_with_its_baseline_and_the_page_is_written(tmp_path, monkeypatch):
    page = tmp_path / "performance.md"
    page.write_text(command.PAGE.read_text())
    monkeypatch.setattr(command, "PAGE", page)
    assert command.main(["nat", "--size", str(SIZE), "--seconds", "0", "--docs"]) == 0
    rows = re.findall(r"^\| nat \| 4,096 \| (.*?) \|", page.read_text(), re.M)
    assert rows[:2] == ["steady", "churn"] and len(rows) == 3
    assert "nat, churn" in page.with_suffix(".svg").read_text()


@slow
@pytest.mark.parametrize("nf", NFS)
def test_each_nf_agrees_with_its_baseline(nf):
    assert command.main([nf, "--size", str(SIZE), "--seconds", "0"]) == 0


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        ("MAC=02:00:00:00:00:99", "its output differs from the baseline's"),
        ("CAPACITY=2048", "dropped a frame from port 0"),
        ("CAPACITY=4400", r"its table is 8\d.\d% full"),
    ],
)
def test_a_wrong_nf_gets_no_figures(setting, why):
    with pytest.raises(CheckFailed, match=f"ours: {why}"):
        rates("nat", settings=[setting])


@slow
@pytest.mark.parametrize(
    ("nf", "kind", "right", "wrong", "why"),
    [
        ("nat", "steady", "!checksum_ok(ip)", "false", "with a bad IP checksum"),
        ("firewall", "churn", "flows_reclaim(now);", "", "baseline: dropped"),
        ("bridge", "steady", "learn(frames, count, port, now);", "", "baseline: flooded"),
        ("policer", "steady", "cycles, bytes)", "cycles, 0)", "baseline: passed"),
        ("lb", "steady", "flow = flows_claim(burst, i);", "flow = NULL;", "is 0.0% full"),
        ("router", "steady", "age(ip, 0);", "", "output differs"),
    ],
)
def test_a_baseline_that_skips_work_gets_no_figures(tmp_path, nf, kind, right, wrong, why):
    source = (BASELINES / f"{nf}.c").read_text()
    assert source.count(right) == 1
    (tmp_path / "lazy.c").write_text(source.replace(right, wrong))
    with pytest.raises(CheckFailed, match=why):
        rates(nf, kind, baseline=tmp_path / "lazy.c")


def test_ratios_pair_neighbouring_slices_that_were_not_interrupted():
    slices = {"ours": [10, 40, 0, 20], "baseline": [20, 40, 5, 60]}
    got = dataplane.rates_of(Case("nat", SIZE, "steady"), slices, {})
    assert (got.ratio, got.nanoseconds["ours"], got.slices) == (
        Spread(1, 2, 3),
        Spread(10, 20, 40),
        3,
    )


def test_a_tail_keeps_what_recurs_and_not_what_interrupts():
    episodes = [[900, 500, 400] + [1] * 19997 for _ in range(3)]
    for at, episode in enumerate(episodes):
        episode[10 * at + 3 : 10 * at + 6] = [7000] * 3
    assert dataplane.tail_of(episodes) == Tail(median=1, rare=400, longest=900, raw=7000)


def test_the_page_has_a_place_for_each_table():
    tables = [it for it in vars(report).values() if isinstance(it, report.Table)]
    assert report.RATES in tables
    for table in tables:
        assert "\nFIGURES\n" in report.replace_part(command.PAGE.read_text(), table.name, "FIGURES")


def test_the_prover_is_given_a_bridge_with_a_small_range():
    source = (BENCH.parent / "nf/bridge/bridge.c").read_text()
    assert "NF_CONFIG(CAPACITY, uint32_t, 16, 1, 16);" in prover.with_capacity(source, 16)


@pytest.mark.parametrize(
    "words",
    ["nats", "--size 5", "--seconds nan", "router --case churn", "--docs --side ours"],
)
def test_bad_arguments_are_refused(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        command.main(words.split())
    assert "error: " in capsys.readouterr().err
