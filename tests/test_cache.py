"""The cache saves work, and no edit, damage or race gets a wrong verdict out of it."""

import json
import os
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest
from kit import ROOT, VIGIL, verify, vigil, write_nf
from vigil.toolchain import earlier, identity, proofs, request, store
from vigil.toolchain import verify as verifier
from vigil.toolchain.locate import locate
from vigil.toolchain.paths import cache_folder, scratch_folder
from vigil.toolchain.report_data import Recalled
from vigil.toolchain.verify_protocol import verify_protocol
from vigil.validator import prove, solver
from vigil.validator.parallel import answers
from vigil.validator.results import Finding, Note, Verdict
from vigil.validator.solver import Solver
from vigil.validator.spec import toplevel

RIGHT, WRONG = "return (1 if port == 0 else 0), pkt\n", "return DROP\n"
# A cell that stays 0, which only an invariant shows.
KEEPS_ZERO = "NF_STATE(zero, cell, uint8_t);\nNF_EXPORT_STATE(zero, zero_cell);"
ZERO = "from state import zero_cell\ninvariant(zero_cell.value == 0)\n"


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "sanitized").symlink_to(cache_folder("sanitized"))  # slow to build
    monkeypatch.setenv("VIGIL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(verifier, "confirm", lambda *_: None)
    return tmp_path / "cache" / "proofs"


def run(nf, *specs, seconds=120, progress=lambda _: None):
    """The verdict, and what came from the cache."""
    given = [nf / name for name in specs], seconds, None, progress, Solver(seconds)
    report = verifier.verify(locate(str(nf)), *given, store=store.open_store())
    return report.verdict.value, [Path(name).name for name in report.cached]


@pytest.fixture
def nf(tmp_path):
    return write_nf(tmp_path / "nf", spec=RIGHT)


def test_the_command_says_what_is_cached_and_no_cache_leaves_the_folder_alone(nf, entries):
    first, second = verify(nf), verify(nf)
    assert (first["cached"], second["cached"]) == ([], ["safety", str(nf / "spec.py")])
    assert first | {"cached": 0, "seconds": 0} == second | {"cached": 0, "seconds": 0}
    times = {path: path.stat().st_ctime_ns for path in entries.iterdir()}
    assert verify(nf, "--no-cache")["cached"] == []
    assert times == {path: path.stat().st_ctime_ns for path in entries.iterdir()}
    (nf / "wrong.py").write_text(WRONG)
    text = vigil("verify", nf).stdout
    assert "From the cache: traces, safety, 1 spec." in text
    assert "Confirmed by a native run" in text


def test_a_deeper_report_names_the_cached_parts_of_the_stack_too(monkeypatch):
    stacks = [{"findings": [Recalled(subject="one NIC"), {"subject": "another"}]}]
    deep = {"stacks": stacks, "assumptions": {"nic": ""}}
    monkeypatch.setattr("vigil.toolchain.stack.command.deepen", lambda data, *_: data | deep)
    shallow = {"exit_code": 0, "cached": ["safety"], "assumptions": verifier.OF_CLUSTER}
    data = request.with_depth(shallow, [], "full", None)
    assert data["cached"] == ["safety", "one NIC"]
    assert list(data["assumptions"]) == ["nic", "cluster"]


def test_only_a_run_that_names_the_cluster_takes_its_word(nf, tmp_path):
    def of_nf(cluster):
        return verifier.verify(locate(str(nf)), store=store.open_store(), cluster=cluster)

    def of_protocol(cluster):
        return verify_protocol("chain", chain, 120, print, store.open_store(), cluster)

    chain = tmp_path / "chain.py"
    chain.write_text('a = node("nop")\ndef a_process():\n    assert not out.dropped\n')
    for check in (of_nf, of_protocol):
        _, again, here = (check(cluster) for cluster in (answers, answers, None))
        assert "cluster" in again.assumptions and again.findings[-1].subject in again.cached
        assert "cluster" not in here.assumptions and set(here.cached) <= {"traces"}


def test_a_new_one_off_needs_no_exploring_and_no_induction(nf, monkeypatch):
    assert run(nf) == ("proved", [])
    monkeypatch.delattr(verifier, "problem_of")
    monkeypatch.delattr(prove, "induction")
    (nf / "new.py").write_text("assert port not in out.ports\n")
    assert run(nf, "new.py") == ("proved", ["traces", "safety"])
    monkeypatch.delattr(verifier, "prove")
    assert run(nf) == ("proved", ["safety", "new.py", "spec.py"])


def test_a_header_counts_by_its_content(tmp_path):
    body = "return vig_forward(pkt->port == 0 ? OUT : 0);"
    nf = write_nf(tmp_path / "nf", body, '#include "out.h"', RIGHT)
    (header := nf / "out.h").write_text("#define OUT 1\n")
    assert run(nf) == ("proved", [])
    before = header.stat()
    header.write_text("#define OUT 0\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(nf) == ("refuted", [])
    assert run(nf) == ("refuted", ["traces", "safety"])
    header.write_text("#define OUT 1\n")
    assert run(nf) == ("proved", ["safety", "spec.py"])


def test_a_promise_counts_though_the_bitcode_lacks_it(tmp_path):
    before = '#include "promise.h"\nPROMISE\nstatic int one(const int *p) { return 1; }'
    nf = write_nf(tmp_path / "nf", "const int *none = 0; return one(none);", before)
    for promise, verdict in ("", "proved"), ("__attribute__((nonnull))", "refuted"):
        (nf / "promise.h").write_text(f"#define PROMISE {promise}\n")
        assert run(nf) == (verdict, [])


def test_an_import_counts_and_so_does_a_file_that_shadows_it(nf, tmp_path, monkeypatch):
    (common := tmp_path / "common").mkdir()
    monkeypatch.setattr(toplevel, "COMMON", common)
    (nf / "spec.py").write_text("import rule\n")
    for place, text, verdict in [
        (common, RIGHT, "proved"),
        (common, WRONG, "refuted"),
        (common, RIGHT, "proved"),
        (nf, WRONG, "refuted"),
    ]:
        (place / "rule.py").write_text(text)
        assert run(nf, "spec.py")[0] == verdict


@pytest.mark.parametrize("file", ["spec.py", "nf.c"])
def test_a_proof_is_kept_for_what_was_read_and_not_for_an_edit_during_the_run(nf, file):
    def edit(stage):
        if stage.startswith("exploring"):
            text = (nf / file).read_text()
            (nf / file).write_text(text.replace("== 0", "== 1"))

    assert run(nf, progress=edit) == ("proved", [])
    assert run(nf)[0] == "refuted"


@pytest.mark.parametrize(
    ("port", "stands"), [("pkt->port == 0 ? 1 + it : 0", []), ("!pkt->port && !it", ["safety"])]
)
def test_a_proof_that_leans_on_another_specs_invariant_is_not_used_alone(tmp_path, port, stands):
    body = f"uint8_t it;\ncell_get(zero, &it);\nreturn vig_forward({port});"
    nf = write_nf(tmp_path / "nf", body, KEEPS_ZERO, RIGHT)
    (nf / "zero.py").write_text(ZERO)
    assert run(nf) == ("proved", [])
    assert run(nf, "spec.py") == ("refuted", ["traces"])
    assert run(nf, "spec.py") == ("refuted", ["traces", *stands])
    (nf / "new.py").write_text(f"# new\n{RIGHT}")
    assert run(nf) == ("proved", ["traces", "safety", "invariants", "spec.py", "zero.py"])
    (nf / "imports.py").write_text(f"import zero\n{RIGHT}")
    assert run(nf, "imports.py") == ("proved", ["traces", "safety", "invariants"])
    (nf / "zero.py").write_text(ZERO.replace("== 0", "<= 1"))
    assert run(nf, "spec.py", "zero.py") == ("refuted", ["traces"])


def test_only_what_more_time_cannot_change_is_kept(nf):
    assert run(nf, seconds=0)[0] == "undecided"
    verdict, cached = run(nf)
    assert verdict == "proved" and set(cached) <= {"traces"}
    proved = Finding("spec.py", Verdict.PROVED)
    assert earlier._is_final(proved)
    assert not earlier._is_final(replace(proved, unreached=(Note(None, earlier.UNKNOWN_REACH),)))


def test_what_clang_doubts_is_refused_again(tmp_path):
    nf = write_nf(tmp_path / "nf", "int i = 0;\ni = i++;\nreturn VIG_DROP;")
    for _ in range(2):
        with pytest.raises(verifier.InputError, match="unsequenced"):
            run(nf)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, _: b"",
        lambda data, _: data[:-1],
        lambda data, _: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data, _: data.replace(b"vigil-proof 3", b"vigil-proof 4"),
        lambda _, other: other,
    ],
)
def test_a_damaged_or_swapped_entry_is_worked_out_again(nf, entries, damage):
    run(nf)
    before = {path: path.read_bytes() for path in entries.iterdir()}
    others = [*before.values()]
    for (path, data), other in zip(before.items(), others[1:] + others[:1], strict=True):
        path.write_bytes(damage(data, other))
    assert run(nf) == ("proved", [])
    assert run(nf) == ("proved", ["safety", "spec.py"])


def test_a_right_nfs_entries_under_a_wrong_ones_names_prove_nothing(nf, entries):
    run(nf)
    right = {path: path.read_bytes() for path in entries.iterdir()}
    write_nf(nf, "return VIG_DROP;")
    run(nf)
    names = set(entries.iterdir()) - right.keys()
    assert len(names) == 3  # the module, the traces and safety
    for data in right.values():
        for path in names:
            path.write_bytes(data)
        assert run(nf) == ("refuted", [])


def test_a_cache_that_cannot_be_used_stops_no_proof(nf, entries, monkeypatch):
    run(nf)
    for path in list(entries.iterdir()):
        path.unlink()
        path.mkdir()
    assert run(nf) == run(nf) == ("proved", [])
    assert all(path.is_dir() for path in entries.iterdir())
    monkeypatch.setenv("VIGIL_CACHE", str(nf / "nf.c" / "cache"))
    assert run(nf) == ("proved", [])


def test_runs_at_once_each_get_their_own_verdict(nf):
    (nf / "wrong.py").write_text(WRONG)
    names = ["spec.py", "wrong.py", "spec.py"]
    commands = ([VIGIL, "verify", "--json", nf, nf / name] for name in names)
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    verdicts = [json.loads(each.communicate()[0])["verdict"] for each in runs]
    assert verdicts == ["proved", "refuted", "proved"]
    assert run(nf) == ("refuted", ["traces", "safety", "spec.py"])


def test_the_entries_used_longest_ago_make_room(entries, monkeypatch):
    monkeypatch.setattr(store, "MOST_ENTRIES", 2)
    kept = store.open_store()
    for age, key in enumerate([b"a", b"b"]):
        kept.write({key: key})
        os.utime(entries / key.hex(), (age, age))
    assert kept.read(b"a") == b"a"
    kept.write({b"c": b"c"})
    assert [kept.read(key) for key in (b"a", b"b", b"c")] == [b"a", None, b"c"]
    monkeypatch.setattr(store, "MOST_BYTES", 1000)
    kept.write({b"d": bytes(600), b"e": bytes(600)})
    assert sum(path.stat().st_size for path in entries.iterdir()) <= 1000


def test_a_whole_report_is_remembered_only_if_it_is_proved_and_intact(entries):
    def again(verdict, reuse=True):
        data = proofs.remembered(lambda: [b"input"], lambda: {"verdict": verdict}, reuse)
        return data["verdict"], isinstance(data, Recalled)

    assert [again("undecided"), again("proved")] == [("undecided", False), ("proved", False)]
    assert [again("refuted"), again("refuted", False)] == [("proved", True), ("refuted", False)]
    for path in entries.iterdir():
        path.write_bytes(path.read_bytes().replace(b"}", b" }"))
    assert again("refuted") == ("refuted", False)


@pytest.fixture
def next_command(tmp_path, monkeypatch):
    """Makes the prover's identity that of a copy of some of its files, as a new process sees it."""
    for file in ("libvig/emap.contract.py", "libvig/include/vigil/nf.h", "validator/prove.py"):
        (tmp_path / "own" / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, tmp_path / "own" / file)
    monkeypatch.setattr(identity, "ROOT", tmp_path / "own")

    def start():
        time.sleep(0.02)  # files' times are coarse
        monkeypatch.setattr(identity, "_STARTED", time.time() - 0.01)
        identity._first_reading.cache_clear()

    start()
    yield start
    identity._first_reading.cache_clear()


def test_nothing_outlives_a_change_to_the_prover_a_contract_or_a_solver(
    nf, tmp_path, next_command, monkeypatch
):
    assert run(nf) == ("proved", [])
    next_command()
    assert run(nf) == ("proved", ["safety", "spec.py"])
    for file in [path for path in (tmp_path / "own").rglob("*") if path.is_file()]:
        file.write_text(file.read_text() + "\n")
        next_command()
        assert run(nf) == ("proved", [])
    monkeypatch.setattr(solver, "VERSION", "another")
    next_command()
    assert run(nf) == ("proved", [])


def test_a_contract_that_is_edited_and_put_back_during_a_run_leaves_no_verdict(
    nf, tmp_path, next_command
):
    contract = tmp_path / "own/libvig/emap.contract.py"
    assert run(nf, progress=lambda _: contract.write_text(contract.read_text())) == ("proved", [])
    assert identity.prover() is None
    next_command()
    assert run(nf) == ("proved", [])


def test_what_an_interrupted_run_left_is_removed_once_it_is_old(tmp_path, monkeypatch):
    monkeypatch.setenv("VIGIL_CACHE", str(tmp_path))
    for name, age in (("old", 15 * 24 * 3600), ("in use", 3600)):
        (folder := tmp_path / "scratch" / name).mkdir(parents=True)
        (folder / "nf.ll").touch()
        os.utime(folder, (folder.stat().st_mtime - age,) * 2)
    with scratch_folder():
        pass
    assert [path.name for path in (tmp_path / "scratch").iterdir()] == ["in use"]
