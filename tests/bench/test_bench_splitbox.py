"""SplitBox's benchmark gives figures only for nodes that do the work."""

import pytest
from marks import slow

from bench import report, splitbox
from bench.dataplane import CheckFailed


def measured(party, nf):
    programs = splitbox.build_timing(nf), splitbox.build_timing("nop")
    return list(splitbox.measure([(splitbox.Load(party, blinds=32), *programs)], 0))


@slow
@pytest.mark.parametrize("party", ["entry", "processor-1", "client"])
def test_each_node_passes_its_checks(party):
    (row,) = measured(party, f"splitbox/{party.removesuffix('-1')}")
    assert len(row) == len(report.SPLITBOX.columns)


@slow
def test_another_node_in_the_processors_place_gets_no_figures():
    with pytest.raises(CheckFailed, match="too few frames"):
        measured("processor-1", "splitbox/client")


def test_the_traffic_is_tried_on_every_rule_and_is_rewritten(tmp_path, monkeypatch):
    load = splitbox.Load("client", blinds=4)
    splitbox.write_script(load, tmp_path)
    assert splitbox.compile_rules(tmp_path / "box.rules").depth == load.rules + 1
    monkeypatch.setattr(splitbox, "_rules", lambda _: "accept")
    with pytest.raises(CheckFailed, match="did not rewrite"):
        splitbox.write_script(load, tmp_path)
