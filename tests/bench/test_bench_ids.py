"""The IDS's benchmark gives figures only for rules that are enforced."""

import pytest
from marks import slow

from bench import ids, report
from bench.dataplane import CheckFailed

LOAD = ids.Load(20, 128, "text", 2)


@slow
def test_it_gives_a_row():
    programs = ids.build_timing("sblocks/ids.click"), ids.build_timing("nop")
    (row,) = ids.measure([LOAD], *programs, 0)
    assert len(row) == len(report.IDS.columns)


def test_rules_that_miss_give_no_figures(tmp_path, monkeypatch):
    ids.write_script(LOAD, tmp_path)
    right = ids._rule
    monkeypatch.setattr(ids, "_rule", lambda *it: right(*it).replace(" 80 ", " 81 "))
    with pytest.raises(CheckFailed, match="did not alert"):
        ids.write_script(LOAD, tmp_path)
