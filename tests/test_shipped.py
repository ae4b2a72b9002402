"""Each shipped NF is proved, and each of its specs refutes a planted bug."""

import pytest
from kit import ROOT, verify
from vigil.toolchain.locate import locate, shipped_names

LEARN = "!emap_put(mac_table, &src, &pkt->port, now)"
PLANTED = [
    ("nop", "spec", "pkt->port == 0 ? 1 : 0", "pkt->port == 1 ? 0 : 1"),
    ("bridge", "spec", "now - EXP_TIME", "now - EXP_TIME + 1"),
    ("bridge", "spec", "out == pkt->port", "out <= pkt->port"),
    ("bridge", "spec", "vig_count(flooded);", "vig_log(&dst, 6);"),
    ("bridge", "learn", LEARN, f"!emap_has(mac_table, &src) && {LEARN}"),
    ("bridge", "floods_unknown", "return VIG_BROADCAST", "return vig_forward(!pkt->port)"),
    ("bridge", "floods_groups", "address->bytes[0] & 1", "address->bytes[0] == 255"),
    ("bridge", "never_reflects", "out == pkt->port", "out == pkt->port && out < 63"),
    ("bridge", "transparent", "vig_count(flooded);", "pkt->data[pkt->len - 1] |= pkt->len > 9000;"),
    ("bridge", "keeps_private", "now - EXP_TIME", "now - EXP_TIME / 2"),
]


@pytest.mark.parametrize("name", shipped_names())
def test_it_is_proved_whole_with_no_assumption_of_its_own(name):
    data = verify(name)
    assert data["verdict"] == "proved"
    assert any(finding["complete"] for finding in data["findings"])
    assert not any(f["unreached"] or f["assumptions"] for f in data["findings"])


def test_every_spec_has_a_planted_bug():
    specs = {(name, spec.stem) for name in shipped_names() for spec in locate(name).specs}
    assert specs == {(name, spec) for name, spec, _, _ in PLANTED}


@pytest.mark.parametrize(("name", "spec", "right", "wrong"), PLANTED)
def test_a_planted_bug_is_refuted_and_confirmed(tmp_path, name, spec, right, wrong):
    text = locate(name).files[0].read_text()
    assert text.count(right) == 1
    (tmp_path / "nf.c").write_text(text.replace(right, wrong))
    data = verify(tmp_path / "nf.c", ROOT / "spec" / name / f"{spec}.py")
    last = data["findings"][-1]
    assert last["subject"] != "safety"
    assert last["verdict"] == "refuted"
    assert last["counterexample"]["confirmed"]
