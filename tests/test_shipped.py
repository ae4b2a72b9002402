"""Each shipped NF is proved, a sample of its mutants is refuted, and so are planted bugs."""

import ast
import runpy

import equivalents
import pytest
from kit import ROOT
from marks import slow
from mutate_kit import mutate, unexcused
from planted_kit import assert_refuted, planted
from vigil.toolchain.locate import locate, shipped_names

PLANTED = [
    (path.relative_to(ROOT / "tests" / "planted").with_suffix("").as_posix(), *bug)
    for path in sorted((ROOT / "tests" / "planted").rglob("*.py"))
    for bug in runpy.run_path(str(path))["PLANTED"]
]


def usually_tried(bug):
    """Two of each NF's: its first, and one from the middle. The rest are slow tests."""
    own = [each for each in PLANTED if each[0] == bug[0]]
    return bug in (own[0], own[len(own) // 2])


def only_defines(spec):
    definitions = ast.FunctionDef | ast.Import | ast.ImportFrom | ast.Assign
    body = ast.parse(spec.read_text()).body[1:]
    return all(isinstance(node, definitions) for node in body)


@pytest.mark.parametrize("sample", [1, pytest.param(4, marks=slow)])
@pytest.mark.parametrize("name", shipped_names())
def test_it_is_proved_whole_and_sampled_mutants_are_refuted_or_equivalent(name, sample):
    """One run does both, since `vigil mutate` starts with the whole proof."""
    data = mutate(name, f"--sample={sample}", "--seed=5", "--timeout=600", "--jobs=1")
    assert {finding["verdict"] for finding in data.get("findings", ())} == {"proved"}, data
    assert any(finding["complete"] for finding in data["findings"])
    assert not any(finding["unreached"] for finding in data["findings"])
    # A one-off may pick its case with `assume`. It may not read a header with no test for it.
    notes = [(f["complete"], note["text"]) for f in data["findings"] for note in f["assumptions"]]
    assert set(notes) <= {(False, "this holds")}
    assert len(data["mutants"]) == sample
    left = unexcused(name, data, equivalents.listed(name))
    assert not left, "\n".join(equivalents.entry_for(m, m["outcome"]) for m in left)


def test_every_spec_has_a_planted_bug():
    """Those that are written from a graph have theirs in test_element_proofs.py."""
    specs = [(name, spec) for name in shipped_names() for spec in locate(name).specs]
    specs = [(name, spec) for name, spec in specs if spec.is_relative_to(ROOT / "spec")]
    claiming = {(name, spec.stem) for name, spec in specs if not only_defines(spec)}
    assert claiming <= {(name, spec) for name, spec, _, _ in PLANTED}


def test_every_planted_bug_has_its_place(tmp_path):
    for name, _, right, wrong in PLANTED:
        assert planted(name, tmp_path, right, wrong).is_dir()


@pytest.mark.parametrize(
    ("name", "spec", "right", "wrong"),
    [pytest.param(*bug, marks=() if usually_tried(bug) else slow) for bug in PLANTED],
)
def test_a_planted_bug_is_refuted_and_confirmed(tmp_path, name, spec, right, wrong):
    assert_refuted(planted(name, tmp_path, right, wrong), ROOT / "spec" / name / f"{spec}.py")
