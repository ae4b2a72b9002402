"""`vigil mutate` finds what a weak spec lets through."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import equivalents
import pytest
from forked import vigil
from kit import VIGIL, write_nf
from leftovers import children_of, is_alive
from mutate_kit import found_in, ids_by_identity, mutate, unexcused
from nf_kit import wait_until
from vigil.toolchain.mutate.mutants import shuffled

FILTER = "if (pkt->len < 60)\n  return VIG_DROP;\nreturn VIG_BROADCAST;"
WEAK = "if pkt.len < 60:\n    return DROP\n"
COMPLETE = f"COMPLETE = True\n{WEAK}return BROADCAST, pkt\n"
# Only the mutant that makes the test always true reaches the loop, which is long to follow.
SLOW = """\
if (pkt->len < 14)
  for (uint64_t turn = 0, sum = 0; turn < (uint64_t)now; turn++)
    pkt->data[0] = sum = sum * sum + pkt->data[sum % pkt->len];
return VIG_DROP;"""


def changes(data, outcome):
    return {m["change"] for m in data["mutants"] + data["left_out"] if m["outcome"] == outcome}


def only(folder, *descriptions):
    ids = [m.id for m in found_in(folder) if m.change.description in descriptions]
    assert len(ids) == len(descriptions)
    return "--only=" + ",".join(ids)


def test_a_weak_spec_lets_mutants_through_and_a_complete_one_does_not(tmp_path):
    nf = write_nf(tmp_path, FILTER, spec=WEAK)
    before = {path: path.read_bytes() for path in nf.iterdir()}
    weak = mutate(nf)
    assert {path: path.read_bytes() for path in nf.iterdir()} == before
    assert weak["exit_code"] == 1
    assert changes(weak, "survived") == {"`pkt->len < 60` is always true", "`<` becomes `<=`"}
    assert changes(weak, "refuted") >= {"`60` becomes `59`", "`pkt->len < 60` is always false"}
    assert "`60` becomes `61`" in changes(weak, "duplicate")
    (nf / "spec.py").write_text(COMPLETE)
    complete = mutate(nf)
    assert (complete["exit_code"], complete["score"]) == (0, 100)
    assert [m["id"] for m in complete["mutants"]] == [m["id"] for m in weak["mutants"]]
    assert {m["by"] for m in complete["mutants"]} == {str(nf / "spec.py")}


def test_the_report_shows_each_survivor_and_a_least_score_can_pass_it(tmp_path):
    nf = write_nf(tmp_path, FILTER, spec=WEAK)
    chosen = only(nf, "`<` becomes `<=`", "`60` becomes `59`")
    run = vigil("mutate", ".", chosen, "--min-score", "50.1", cwd=nf)
    assert run.returncode == 1
    assert (
        "in nf_process, `<` becomes `<=`\n  --> nf.c:5\n"
        "    5 | if (pkt->len < 60)\n"
        "      |              ^\n"
    ) in run.stdout
    assert "50% refuted, 1 of 2 mutants, 1 survived" in run.stdout
    assert "`59`" not in run.stdout
    assert mutate(nf, chosen, "--min-score", "50")["exit_code"] == 0


def test_each_kind_of_change_is_made(tmp_path):
    before = """\
NF_CONFIG(LOW, uint8_t, 77, 1, 9 * 11);
NF_CONFIG(HIGH, uint8_t, 77, 2, 200);
NF_COUNTER(seen);
enum { RED, GREEN };
#define LIMIT 40
#define TWICE(x) ((x) << 1)
static bool is_odd(int n) { return n & 1; }"""
    body = """\
vig_ethernet_header *eth = (void *)pkt->data;
bool same = eth->src_mac[0] == LOW || is_odd(TWICE(pkt->len - 1) + LIMIT);
vig_count_add(seen, 123);
while (same)
  same = false;
return vig_forward(GREEN);"""
    mutants = found_in(write_nf(tmp_path, body, before))
    found = {(m.change.kind, m.change.description) for m in mutants}
    assert found >= {
        ("range", "the greatest value, `9 * 11`, is 1 more"),
        ("bool", "the result `n & 1` is negated"),
        ("bool", "`false` becomes `true`"),
        ("bitwise", "`&` becomes `|`"),
        ("shift", "`<<` becomes `>>`"),
        ("arithmetic", "`-` becomes `+`"),
        ("logical", "`||` becomes `&&`"),
        ("operand", "the operand `eth->src_mac[0] == LOW` is dropped"),
        ("field", "`src_mac` becomes `dst_mac`"),
        ("setting", "`LOW` becomes `HIGH`"),
        ("constant", "`LIMIT` becomes `(LIMIT + 1)`"),
        ("constant", "`GREEN` becomes `RED`"),
        ("condition", "`same` is negated"),
        ("statement", "`same = false;` is deleted"),
        ("verdict", "the verdict `vig_forward(GREEN)` becomes `VIG_DROP`"),
    }
    assert not [text for _, text in found if "77" in text or "123" in text]
    assert {Path(m.where.file) for m in mutants} == {tmp_path / "nf.c"}


def test_a_choice_that_feeds_only_counters_is_not_counted(tmp_path):
    body = (
        "if (pkt->port) {\n  vig_count(a);\n  return VIG_DROP;\n}\nvig_count(b);\nreturn VIG_DROP;"
    )
    nf = write_nf(tmp_path, body, "NF_COUNTER(a); NF_COUNTER(b);")
    data = mutate(nf, "--list", "--lines", "nf.c:5")
    assert not data["mutants"]
    assert len(changes(data, "unchanged")) == 3


def test_a_counted_drop_is_a_verdict_like_any_other(tmp_path):
    nf = write_nf(tmp_path, "return vig_drop(why);", "NF_COUNTER(why);")
    assert [m.change.description for m in found_in(nf)] == [
        "`vig_drop(why)` becomes `VIG_BROADCAST`"
    ]
    (nf / "spec.py").write_text("return DROP")
    assert mutate(nf)["counts"]["refuted"] == 1


def test_a_sample_depends_on_its_seed_alone(tmp_path):
    here, there = write_nf(tmp_path / "a", FILTER), write_nf(tmp_path / "b", FILTER, "\n// moved")

    def sample(nf, *options):
        return [m["id"] for m in mutate(nf, "--list", "--sample", "3", *options)["mutants"]]

    first = sample(here, "--seed", "1", "--jobs", "1")
    assert len(first) == 3
    assert sample(there, "--seed", "1", "--jobs", "4") == first
    assert sample(here, "--seed", "2") != first
    assert [m.id for m in shuffled(found_in(here), 1)][:2] == ["2282bb26", "67edcd8f"]


def test_odd_text_and_names_do_not_shift_the_changes(tmp_path):
    nf = tmp_path / 'é "a;b"'
    (nf / "parts").mkdir(parents=True)
    header = "\ufeff/* né */ static bool small(int n) { return n /* → */ <\\\n 60; }\n"
    (nf / "parts" / "small.h").write_bytes(header.replace("\n", "\r\n").encode())
    (nf / "nf.c").write_bytes(
        b"// caf\xe9 if (a < b)\r#include <vigil/nf.h>\r\n"
        b'#include "parts/../parts/small.h"\n'
        b"#define CHOOSE(test) \\\r\n  (test ? VIG_DROP \\\r\n : VIG_BROADCAST)\r\n"
        b"vig_verdict nf_process(vig_packet *pkt, vig_time now) {\r\n"
        b"\treturn CHOOSE(small(pkt-> // \xf0\x9f\x93\xa6\r\n len));\r\n}"
    )
    (nf / "spec.py").write_text(COMPLETE)
    data = mutate(nf)
    assert (data["score"], changes(data, "uncompilable"), changes(data, "unchanged")) == (
        100,
        set(),
        set(),
    )
    places = {m["change"]: m["where"] for m in data["mutants"] + data["left_out"]}
    for change, file, line, text in (
        ("`<` becomes `<=`", "small.h", 1, "<\\"),
        ("`60` becomes `59`", "small.h", 2, "60; }"),
        ("`len` becomes `port`", "nf.c", 9, "len));"),
    ):
        where = places[change]
        assert (Path(where["file"]).name, where["line"]) == (file, line)
        assert where["source"][where["column"] - 1 :] == text


def test_a_header_of_two_files_and_a_table_of_structs_are_changed(tmp_path):
    before = '#include "shared.h"\nint other(int n);'
    nf = write_nf(
        tmp_path, "return other(pkt->len) == least(0) ? VIG_DROP : VIG_BROADCAST;", before
    )
    (nf / "shared.h").write_text(
        "static const struct { int sizes[1]; } LIMITS = {{60}};\n"
        "static inline int least(int at) { const int *sizes = LIMITS.sizes; return sizes[at]; }\n"
    )
    (nf / "other.c").write_text('#include "shared.h"\nint other(int n) { return n; }\n')
    (nf / "spec.py").write_text("assert out.dropped == (pkt.len == 60)\n")
    data = mutate(nf, "--lines", "shared.h:1-2")
    assert changes(data, "refuted") == {"`60` becomes `59`", "`60` becomes `61`"}


def test_the_specs_are_read_again_for_other_declarations(tmp_path):
    nf = write_nf(tmp_path, before="NF_CONFIG(SIZE, uint8_t, 5, 1, 9);", spec="assert SIZE <= 9\n")
    data = mutate(nf, "--lines", "3")
    assert changes(data, "refuted") == {"the greatest value, `9`, is 1 more"}
    assert changes(data, "survived") == {"the least value, `1`, is 1 less"}


def test_what_is_not_refuted_has_its_own_label(tmp_path):
    before = "static int last;\nbool nf_init(vig_time now) { return true; }"
    body = f"if (pkt->len < 14)\n  last++;\n{FILTER}"
    nf = write_nf(tmp_path, body, before, "if not out.dropped:\n    assert pkt.len >= 60\n")
    silent, refused = "`pkt->len < 60` is always true", "`pkt->len < 14` is always true"
    data = mutate(nf, only(nf, silent, refused, "`true` becomes `false`"))
    assert changes(data, "vacuous") == {silent, "`true` becomes `false`"}
    assert changes(data, "unsupported") == {refused}
    assert (data["score"], data["exit_code"]) == (0, 0)
    (nf / "spec.py").write_text(COMPLETE)
    data = mutate(nf, only(nf, "`true` becomes `false`"), "--min-score", "1")
    assert (data["counts"]["vacuous"], data["exit_code"]) == (1, 1)


@pytest.fixture
def busy(tmp_path):
    """Starts a run, and gives it once its one worker is at work."""
    nf, scratch = write_nf(tmp_path / "nf", SLOW), tmp_path / "scratch"
    scratch.mkdir()
    runs = []

    def start(*options):
        command = [VIGIL, "mutate", nf, only(nf, "`pkt->len < 14` is always true"), *options]
        environment = {**os.environ, "TMPDIR": str(scratch)}
        run = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        runs.append(run)
        wait_until(lambda: list(scratch.glob("*/*/overlay.json")) or run.poll() is not None)
        return run, children_of(run.pid)[0]

    yield start
    for run in runs:
        run.terminate()
        run.communicate()
    assert not list(scratch.iterdir())


def test_a_crashed_worker_is_an_undecided_mutant(busy):
    run, worker = busy("--json")
    os.kill(worker, signal.SIGKILL)
    (mutant,) = json.loads(run.communicate(timeout=120)[0])["mutants"]
    assert (run.returncode, mutant["outcome"]) == (3, "undecided")
    assert "crashed" in mutant["reason"]


def test_a_worker_ends_with_a_run_that_is_killed(busy, tmp_path):
    run, worker = busy("--timeout", "600")
    run.kill()
    wait_until(lambda: not is_alive(worker))
    for folder in (tmp_path / "scratch").iterdir():
        shutil.rmtree(folder)


def test_a_mutant_that_runs_out_of_time_is_undecided(busy):
    run, _ = busy("--timeout", "1")
    assert "0% refuted, 0 of 1 mutant, 1 undecided" in run.communicate(timeout=120)[0]
    assert run.returncode == 3


def test_an_interrupt_stops_the_workers_and_still_reports(busy):
    run, worker = busy()
    run.send_signal(signal.SIGINT)
    assert "Interrupted" in run.communicate(timeout=120)[0]
    assert run.returncode == 130
    assert not Path(f"/proc/{worker}").exists()


@pytest.mark.parametrize(("spec", "code"), [("return DROP\n", 1), ("assume(False)\n", 3)])
def test_no_mutant_is_tried_unless_the_nf_is_proved(tmp_path, spec, code):
    run = vigil("mutate", write_nf(tmp_path, spec=spec))
    assert run.returncode == code
    assert "no mutant was tried" in run.stdout


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("return 1 +;", [], "expected expression"),
        (FILTER, ["missing.py"], "missing.py"),
        (FILTER, ["--lines", "9-2"], "--lines cannot be"),
        (FILTER, ["--lines", "900"], "no mutant at"),
        (FILTER, ["--lines", "other.c:1-9"], "name one of: nf.c"),
        (FILTER, ["--only", "abc"], "no mutant 'abc'"),
        (FILTER, ["--sample", "0"], "--sample"),
        (FILTER, ["--min-score", "101"], "--min-score"),
        (
            "if (now < 0)\n  return VIG_DROP;\nreturn VIG_DROP;",
            ["--lines", "5"],
            "changes the code",
        ),
    ],
)
def test_bad_input_names_its_cause(tmp_path, body, options, message):
    run = vigil("mutate", write_nf(tmp_path, body), *options)
    assert run.returncode == 2
    assert message in run.stderr


def test_an_entry_excuses_only_the_mutants_with_its_code(tmp_path):
    nf = write_nf(tmp_path, FILTER, spec=WEAK)
    other = "`pkt->len < 60` is always true"
    listed = mutate(nf, "--list", only(nf, "`<` becomes `<=`"))["mutants"][0]
    entries = equivalents.parse(f"# A comment.\n\n{equivalents.entry_for(listed, 'as a test')}")
    data = mutate(nf, only(nf, "`60` becomes `61`", other))
    assert data["counts"]["survived"] == 2
    assert [m["change"] for m in unexcused(nf, data, entries)] == [other]


@pytest.mark.parametrize("name", equivalents.names())
def test_each_equivalent_mutant_still_exists(name):
    assert not equivalents.listed(name).keys() - ids_by_identity(name).keys()


def test_a_mutant_that_breaks_only_an_invariant_is_refuted(tmp_path):
    body = "cell_set(last, &(uint8_t){9});\nreturn VIG_DROP;"
    spec = "from state import last\ninvariant(last.value <= 9)\nassert out.dropped\n"
    nf = write_nf(tmp_path, body, "NF_STATE(last, cell, uint8_t);", spec)
    (mutant,) = mutate(nf, only(nf, "`9` becomes `10`"))["mutants"]
    assert (mutant["outcome"], mutant["by"]) == ("refuted", "invariants")
