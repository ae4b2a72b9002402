"""`vigil verify`, `new` and `doctor`, as a user meets them."""

import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from kit import COMPLETE, PASS_THROUGH, ROOT, VIGIL, counterexample, verify, vigil, write_nf
from scapy.utils import rdpcap
from vigil.toolchain.locate import locate
from vigil.toolchain.stack import verify as stack
from vigil.toolchain.supervise import supervise
from vigil.toolchain.verify import ASSUMED_CALLS, ASSUMPTIONS, OF_CLUSTER
from vigil.toolchain.verify import verify as verify_here
from vigil.validator import interface, prove, structures
from vigil.validator.errors import UndecidedError
from vigil.validator.solver import Solver

TABLE = "NF_STATE(t, emap, 8, uint8_t, uint8_t);"


def test_with_no_spec_the_report_says_that_only_safety_is_proved(tmp_path):
    run = vigil("verify", write_nf(tmp_path) / "nf.c")
    assert run.returncode == 0
    assert "only safety is proved" in run.stdout
    assert "\x1b" not in run.stdout + run.stderr


def test_a_terminal_gets_colour(tmp_path):
    reader, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    environment.pop("NO_COLOR", None)
    subprocess.run([VIGIL, "verify", "nop"], stdout=terminal, env=environment, check=True)
    assert b"\x1b[1;32mproved" in os.read(reader, 65536)


def test_every_assumption_is_reported_and_documented():
    assert verify("nop")["assumptions"] == ASSUMPTIONS
    named = re.findall(r"^### `([\w-]+)`", (ROOT / "docs/trust.md").read_text(), re.M)
    of_calls = dict.fromkeys(name for more in ASSUMED_CALLS.values() for name in more)
    of_stack = [*stack.ASSUMPTIONS, *stack.OF_LINK, *stack.OF_BOX]
    of_stack += [*stack.OF_LONG_TABLES, *stack.OF_DPDK_LAYER]
    # The others are a protocol's, and the tests of those see that they are reported.
    assert named == [
        *(*ASSUMPTIONS, *OF_CLUSTER, *of_calls, "nodes", *of_stack, "no-forgery", "controller"),
        *("short-macs", "paths"),  # of SDNsec's validation, on which no proof rests
        *("bundles", "no-collision", "datagrams", "attestation", "edges"),
    ]


def test_gmac_is_assumed_of_an_nf_that_calls_it(tmp_path):
    body = "uint8_t it[16] = {0}; return vig_gmac_check(it, it, it, 1, it) ? 0 : 1;"
    assert list(verify(write_nf(tmp_path, body))["assumptions"]) == [*ASSUMPTIONS, "gmac"]


@pytest.mark.parametrize("call", ["vig_block_mac(it, 1, 2)", "vig_ctr_xor(it, it, it, it, 1)"])
def test_aes_is_assumed_of_an_nf_that_calls_it(tmp_path, call):
    body = f"uint8_t it[16] = {{0}}; {call}; return VIG_DROP;"
    assert list(verify(write_nf(tmp_path, body))["assumptions"]) == [*ASSUMPTIONS, "aes"]


def test_the_prover_and_the_headers_agree_on_the_limits(tmp_path):
    names = [n for n in dir(interface) if n.startswith(("MAX_", "MIN_"))]
    names += ["TIME_END", "DROP", "BROADCAST"]
    checks = [f'_Static_assert(VIG_{n} == {getattr(interface, n)}, "{n}");' for n in names]
    limits = {n: getattr(structures, n) for n in dir(structures) if n.startswith("MAX_")}
    checks += [f'_Static_assert(VIG_{n} == {most}, "{n}");' for n, most in limits.items()]
    assert len(names) >= 10
    assert len(limits) >= 4
    assert structures.QUEUE.extra == (interface.MIN_FRAME, interface.MAX_FRAME)
    assert verify(write_nf(tmp_path, before="\n".join(checks)))["verdict"] == "proved"


def test_a_counterexample_is_saved_and_stops_failing_once_the_nf_is_mended(tmp_path):
    bug = "if (pkt->len == 77 && pkt->data[70] == 9) return VIG_DROP;"
    nf = write_nf(tmp_path / "it's a $dir", bug + PASS_THROUGH, spec=COMPLETE)
    example = counterexample(verify(nf, "--out", tmp_path / "saved"))
    assert example["confirmed"]
    assert example["where"]["line"] == 2
    assert [line["where"]["line"] for line in example["lines"]] == [5]
    assert {"label": "actual", "text": "drop"} in example["details"]
    (saved,) = (tmp_path / "saved").iterdir()
    (frame,) = map(bytes, rdpcap(str(saved / "packet.pcap")))
    assert (len(frame), frame[70], frame.hex()) == (77, 9, example["bytes"])
    assert subprocess.run(["sh", saved / "run.sh"]).returncode == 1
    write_nf(nf)
    assert subprocess.run(["sh", saved / "run.sh"]).returncode == 0


def test_a_counterexample_that_the_native_run_does_not_show_is_not_called_confirmed(tmp_path):
    nf = write_nf(tmp_path, "return pkt->data + 20 > pkt->data + pkt->len ? VIG_DROP : 0;")
    run = vigil("verify", nf)
    assert run.returncode == 1
    assert "Not confirmed by a native run" in run.stdout


def test_a_full_table_of_fixed_capacity_is_set_up_for_the_native_run(tmp_path):
    body = "uint32_t k = pkt->len; return emap_put(t, &k, &k, now) ? VIG_DROP : VIG_BROADCAST;"
    nf = write_nf(tmp_path, body, "NF_STATE(t, emap, 5000, uint32_t, uint32_t);", "return DROP")
    example = counterexample(verify(nf))
    (table,) = example["tables"]
    assert len(table["entries"]) + table["other_entries"] == 5000
    assert example["confirmed"]


def test_unreached_claims_and_assumptions_are_listed(tmp_path):
    spec = "if pkt.len < 5:\n    return DROP\nassume(port < 3)\nassert pkt.udp.length >= 8\n"
    run = vigil("verify", write_nf(tmp_path, spec=spec))
    assert run.returncode == 0
    assert "spec.py:2: no packet reaches this claim" in run.stdout
    assert "only where: assume(port < 3)" in run.stdout
    assert "only where: pkt has a UDP header" in run.stdout


def test_a_table_write_in_dead_code_is_listed(tmp_path):
    spec = "from state import c, v\nif False:\n    c.value = 1\n    v.append(1)\nassert port >= 0"
    tables = "NF_STATE(c, cell, int); NF_STATE(v, list, 4, int);"
    unreached = verify(write_nf(tmp_path, before=tables, spec=spec))["findings"][-1]["unreached"]
    assert [note["where"]["line"] for note in unreached] == [3, 4]


def test_users_text_stays_text(tmp_path):
    run = vigil("verify", write_nf(tmp_path, spec='assert out.dropped, "[red]\\x1b[2J */\\ud800"'))
    assert run.returncode == 1
    assert "[red]\\x1b[2J */" in run.stdout
    assert "Confirmed" in run.stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_files_work_as_editors_save_them(tmp_path, encoding):
    nf = write_nf(tmp_path)
    source = (nf / "nf.c").read_text().replace("\n", "\r\n")
    (nf / "nf.c").unlink()
    (nf / "NF.C").write_text(source, encoding="utf-8-sig")
    spec = "# café\n\nif port == 0:\n\treturn 1, pkt\nreturn 1, pkt".replace("\n", "\r\n")
    (nf / "SPEC.PY").write_bytes(spec.encode(encoding))
    example = counterexample(verify(nf))
    assert (example["where"]["line"], example["where"]["source"]) == (5, "return 1, pkt")
    assert example["confirmed"]


def test_several_c_files_share_declarations_and_a_spec_can_import_helpers(tmp_path):
    (tmp_path / "state.h").write_text(f"{TABLE}\nNF_CONFIG(K, uint8_t, 1, 0, 9);\nbool has(void);")
    (tmp_path / "has.c").write_text(
        '#include <vigil/nf.h>\n#include "state.h"\nbool has(void) { return emap_has(t, &K); }'
    )
    (tmp_path / "helpers.py").write_text(
        "def answer(hit):\n    assert hit <= 1\n    return DROP if hit else (0, pkt)"
    )
    spec = "import helpers\nfrom state import t\nCOMPLETE = True\nreturn answer(K in t)"
    write_nf(tmp_path, "return has() ? VIG_DROP : vig_forward(0);", '#include "state.h"', spec)
    assert verify(tmp_path)["verdict"] == "proved"


@pytest.mark.parametrize(
    ("before", "says"),
    [
        ("int broken = ;", "expected expression"),
        ("NF_CONFIG(X, uint8_t, 1, 0, 300);", "does not fit its type"),
        ("NF_CONFIG(X, int, 9, 0, 5);", "outside its range"),
        ("NF_CONFIG(X, int, 0, 5, 0);", "empty"),
        ("NF_CONFIG(X, double, 1, 0, 5);", "floating-point"),
        ("typedef struct { uint8_t a; uint32_t b; } k; NF_STATE(t, emap, 8, k, int);", "padding"),
        ("typedef struct { uint32_t a; uint8_t b; } v; NF_STATE(t, emap, 8, int, v);", "padding"),
        ("typedef struct { int a : 3; } v; NF_STATE(t, emap, 8, int, v);", "padding"),
        ("NF_STATE(t, emap, 8, int, uint8_t *);", "pointer"),
        ("NF_STATE(t, emap, 8, uint8_t[600], int);", "has 600 bytes"),
        ("NF_STATE(t, emap, 8, int, int, 5);", "both bounds"),
        ("typedef struct { int a, b; } v; NF_STATE(t, emap, 8, int, v, 0, 1);", "single numbers"),
        ("NF_STATE(t, emap, PORTS - 3, int, int);", "can be -1"),
        ("NF_CONFIG(N, int, 1, 0, 9); NF_STATE(t, emap, 8 / N, int, int);", "divides by zero"),
        ("static const int x[1]; NF_LOAD(x);", "cannot be loaded"),
        ("NF_STATE(t, emap, 8, int, int); NF_LOAD(t);", "cannot be loaded"),
        ("NF_OPTIONAL(t, b);", "is not loaded"),
        ("NF_STATE(t, list, 8, int, 1, 5); NF_LOAD(t); NF_OPTIONAL(t, b);", "cannot end before"),
        ("NF_STATE(t, vector, 8, int, 1, 5);", "starts as zeros"),
        ("NF_STATE(t, tree, 8, int, int);", "expected identifier"),
    ],
)
def test_a_bad_declaration_names_its_line(tmp_path, before, says):
    error = verify(write_nf(tmp_path, before=before))["error"]
    assert says in error["message"]
    assert (error["where"]["file"], error["where"]["line"]) == (str(tmp_path / "nf.c"), 3)
    assert error["remedy"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["verify", "no-such"], "bridge, firewall"),
        (["verify", ""], "holds no C file"),
        (["verify", "."], "holds no C file"),
        (["verify", "nop", "missing.py"], "cannot read"),
        (["verify", "nop", "--nic", "ixgbe"], "--layer full"),
        (["verify", "nop", "--layer", "full", "--ports", "9"], "from 1 to 8 ports"),
        (["verify", "auditbox/chain", "--layer", "full"], "takes no layer"),
        (["verify", "auditbox/chain", "--engine", "klee"], "takes no engine"),
        (["verify", "nop", "--timeout", "0"], "--timeout"),
        (["verify", ROOT / "spec/nop/spec.py"], "not a C file"),
        (["verify", "nop", ROOT / "nf/nop/nop.c"], "not a spec"),
        (["verify"], "Missing argument"),
        (["run"], "Usage"),
        (["build", "no-such"], "not a file"),
        (["new", "/proc/version/x"], "cannot create"),
    ],
)
def test_bad_usage_ends_with_exit_2(tmp_path, arguments, says):
    run = vigil(*arguments, cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert says in run.stderr


def test_a_proof_that_runs_out_of_time_is_undecided(tmp_path):
    body = """uint64_t a, b;
    if (pkt->len < 16) return VIG_DROP;
    memcpy(&a, pkt->data, 8); memcpy(&b, pkt->data + 8, 8);
    unsigned __int128 wanted = (unsigned __int128)0xd6e8feb86659fd97 * 0x9e3779b97f4a7c55;
    return (unsigned __int128)a * b == wanted ? VIG_BROADCAST : VIG_DROP;"""
    data = verify(write_nf(tmp_path, body, spec="return DROP"), "--timeout", "2")
    assert (data["verdict"], data["exit_code"]) == ("undecided", 3)


def test_work_that_ignores_the_time_limit_is_given_up():
    reader, writer = os.pipe()
    with pytest.raises(UndecidedError, match="while waiting"):
        supervise(lambda tell: (tell("waiting"), os.read(reader, 1)), 0.5)
    os.close(writer)


def test_a_new_nf_is_proved_by_make_and_is_never_overwritten(tmp_path):
    assert vigil("new", "demo", cwd=tmp_path).returncode == 0
    assert vigil("verify", command="make", cwd=tmp_path / "demo").returncode == 0
    (tmp_path / "demo/nf.c").write_text("mine")
    assert vigil("new", "demo", cwd=tmp_path).returncode == 2
    assert (tmp_path / "demo/nf.c").read_text() == "mine"


def test_doctor_finds_what_is_there_and_names_what_is_not(tmp_path):
    assert vigil("doctor").returncode == 0
    (tmp_path / "clang-19").symlink_to(shutil.which("clang-19"))
    run = vigil("doctor", "--json", env={**os.environ, "PATH": str(tmp_path)})
    missing = {
        check["name"]: check["remedy"] for check in json.loads(run.stdout) if not check["found"]
    }
    assert run.returncode == 2
    assert missing["DPDK"] == "apt-get install libdpdk-dev"
    assert "clang" not in missing


def test_a_refuted_spec_is_worked_on_no_further_and_the_others_are_finished(tmp_path, monkeypatch):
    nf, finished, reach = write_nf(tmp_path, spec=COMPLETE), [], prove.unless_refuted
    (nf / "a_wrong.py").write_text("return DROP\n")

    def noting(cases, spec):
        finished.append(Path(spec.file).name)
        return reach(cases, spec)

    monkeypatch.setattr(prove, "unless_refuted", noting)
    in_one_process = verify_here(locate(str(nf)), solver=Solver(120)).findings
    assert finished == ["spec.py"]
    assert [f.verdict.value for f in in_one_process] == ["proved", "refuted", "proved"]
    assert [f["verdict"] for f in verify(nf)["findings"]] == ["proved", "refuted", "proved"]
