"""The merged result is proved from the nodes' specs, and not from specs that have a planted gap."""

import shutil

import pytest
from forked import verify
from kit import ROOT, counterexample
from marks import slow


def test_it_is_proved_from_its_named_assumptions():
    data = verify("splitbox/merging", "--timeout=600", alone=True)
    assert data["verdict"] == "proved"
    lines = [note["where"]["source"] for note in data["findings"][0]["assumptions"]]
    names = {it for line in lines for it in line.rpartition("# docs/trust.md: ")[2].split(", ")}
    assert names == {"bundles", "no-collision", "datagrams"}
    assert all(f"### `{name}`" in (ROOT / "docs" / "trust.md").read_text() for name in names)


GAPS = [
    ("client/spec.py", "it.dummy ^ its.dummy", "it.dummy | its.dummy"),
    ("client/spec.py", " or it.parties >> its.party & 1", ""),
    ("client/spec.py", "field & (mask ^ 0xFFFFFFFF) | value & mask", "field | value & mask"),
    ("client/spec.py", "if its.sequence > it.sequence:", "if its.sequence != it.sequence:"),
    ("entry/spec.py", "(x ^ blinds[rota.next])", "(x | blinds[rota.next])"),
    ("entry/spec.py", "int(not is_dummy_first)", "int(is_dummy_first)"),
    (
        "processor/spec.py",
        "bytes([1, SHARE]) + pkt.data[44:",
        "bytes([1, SHARE, 1]) + pkt.data[45:",
    ),
    ("client/spec.py", "action.value & 0xFFFFFFFF != FORWARD", "action.value & 0xFFFFFFFF == 0"),
    ("client/spec.py", "elif its.sequence < it.sequence or it", "elif it"),
    ("client/spec.py", " or not is_from(label(pkt).party)", " or label(pkt).party >= len(peers)"),
    ("client/spec.py", "return INSIDE, merged", "return CLOUD, merged"),
    ("processor/spec.py", "datagram(CLIENT,", "datagram(ENTRY,"),
    ("entry/spec.py", "datagram(party,", "datagram(CLIENT,"),
    ("merging.py", " and (hashed(ours) != hashed(wanted) or ours == wanted)", ""),
    ("plain_tree.py", "is_match(depth) and bit(it.projection) & bit(rewritten)", "False"),
]


@pytest.mark.parametrize(
    ("file", "right", "wrong"), [GAPS[0], *(pytest.param(*gap, marks=slow) for gap in GAPS[1:])]
)
def test_a_gap_is_refuted(tmp_path, file, right, wrong):
    folder = tmp_path / "splitbox"
    for part in ("nf", "spec"):
        shutil.copytree(ROOT / part / "splitbox", folder, dirs_exist_ok=True)
    text = (folder / file).read_text()
    assert text.count(right) == 1
    (folder / file).write_text(text.replace(right, wrong))
    protocol = folder / "merging.py"
    protocol.write_text(protocol.read_text().replace('node("splitbox/', 'node("'))
    assert counterexample(verify(protocol, "--timeout=600", alone=True))
