"""The page and the JUnit XML of `vigil verify`, and the paths that they may go to."""

import os
import re
import time
from html import unescape
from html.parser import HTMLParser
from xml.etree import ElementTree as Xml

import pytest
from forked import verify, vigil
from kit import COMPLETE, PASS_THROUGH, write_nf
from marks import slow
from vigil.toolchain import coverage
from vigil.toolchain.inputs import inputs_of
from vigil.toolchain.locate import locate
from vigil.toolchain.report_data import report_data
from vigil.toolchain.report_junit import junit_of
from vigil.toolchain.report_listing import read_sources
from vigil.toolchain.report_page import page_of
from vigil.toolchain.request import Request, Result
from vigil.toolchain.verify import verify as verify_here
from vigil.validator.solver import Solver

# Each line that should be marked says how.
BRANCHES = """\
uint8_t level;
cell_get(c, &level);                         // reached
if (pkt->len == 77 && pkt->data[70] == 9)    // reached
  return VIG_DROP;                           // reached
if (pkt->data[0] > 200 && pkt->data[0] < 90) // reached
  return VIG_BROADCAST;                      // unreached
if (level > 5)                               // reached
  return VIG_BROADCAST;                      // unreached
if (0)
  return VIG_DROP;
return vig_forward(1);                       // reached"""
OF_BRANCHES = """\
from state import c
invariant(c.value <= 5)
if pkt.len == 77 and pkt.data[70] == 9:
    return DROP
if c.value > 5:
    return BROADCAST, pkt
if out.dropped:
    assert False
if pkt.udp and pkt.udp.dst_port == 53:
    return 1, pkt
"""


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def marks(html):
    """The source's lines that have a mark, or say that they should."""
    rows = re.findall(r'<tr class="(\w*)[^"]*"><th>\d+</th><td.*?</td><td>(.*?)</td>', html)
    return [(mark, unescape(line)) for mark, line in rows if mark or "// " in line]


def assert_marked_as_said(html, count):
    found = marks(html)
    assert [(line.rpartition("// ")[2], line) for _, line in found] == found
    assert len(found) == count


def claims(html):
    found = re.findall(
        r'<details class="claim (\w+)">.*?<code>(.*?)</code>(.*?)</details>', html, re.S
    )
    return {unescape(source): (mark, text_of(rest)) for mark, source, rest in found}


def reports(folder, *args):
    page, junit = folder / "page.html", folder / "junit.xml"
    data = verify(*args, "--report", page, "--junit", junit, alone=True)
    html = page.read_text()
    assert f": {data['verdict']}</title>" in html
    assert "ended early" not in html
    return data, html, Xml.parse(junit).getroot()


def outcomes(junit):
    cases = junit.iter("testcase")
    found = [(it.get("name").split("/")[-1], it[0].tag, it[0].get("type")) for it in cases]
    tags = [tag for _, tag, _ in found]
    counts = [int(junit.get(name)) for name in ("tests", "failures", "errors")]
    assert counts == [len(tags), tags.count("failure"), tags.count("error")]
    return [(name, kind or tag) for name, tag, kind in found]


def test_a_page_marks_what_inputs_reach_under_the_invariants_even_from_the_cache(tmp_path):
    nf = write_nf(tmp_path / "nf", BRANCHES, "NF_STATE(c, cell, uint8_t);", OF_BRANCHES)
    for _ in range(2):
        data, html, junit = reports(tmp_path, nf)
        assert_marked_as_said(html, 8)
        found = claims(html)
        assert found["return BROADCAST, pkt"][0] == found["assert False"][0] == "unreached"
        assert found["return DROP"][0] == "reached"
        assert re.search("given 77 bytes.* 64 (00 ){6}09 .*answer ?drop", found["return DROP"][1])
        assert re.search("UDP.*dst_port=53 .*forward to port 1", found["return 1, pkt"][1])
        assert all(f"<code>{name}</code>" in html for name in data["assumptions"])
        assert outcomes(junit) == [(it, "system-out") for it in ("safety", "invariants", "spec.py")]
    assert "safety" in data["cached"]
    assert "From the cache" in html


def test_a_page_has_a_packet_for_each_branch_that_claims_nothing(tmp_path):
    spec = """\
def kind():
    if pkt.len == 88:
        return 1
    if pkt.len == 88:
        return 2
    return 3
if kind() == 1:
    size = 10
elif pkt.len > 9300:
    size = 20
else:
    size = 30
assert size > 0
"""
    data, html, _ = reports(tmp_path, write_nf(tmp_path / "nf", spec=spec))
    found = claims(html)
    dead = {line for line, (mark, _) in found.items() if mark == "unreached"}
    assert dead == {"return 2", "size = 20"}
    assert found.keys() - dead == {"return 1", "size = 10", "size = 30", "assert size > 0"}
    assert all("given 88 bytes" in found[line][1] for line in ("return 1", "size = 10"))
    assert (data["findings"][-1]["claims"], data["findings"][-1]["unreached"]) == (1, [])


def test_a_line_past_a_certain_fault_is_not_covered(tmp_path):
    body = """\
    if (pkt->len == 20) {                  // reached
      uint8_t past = pkt->data[pkt->port + 20]; // reached
      if (past)                            // undecided
        return VIG_BROADCAST;              // undecided
    }
    return VIG_DROP;                       // reached"""
    spec = "if pkt.len == 20:\n    return DROP\nassert port >= 0"
    data, html, junit = reports(tmp_path, write_nf(tmp_path / "nf", body, spec=spec))
    assert_marked_as_said(html, 5)
    assert [mark for mark, _ in claims(html).values()] == ["undecided", "reached"]
    assert data["findings"][0]["counterexample"]["message"] in text_of(html)
    assert '<tr class="reached fault"><th>6<' in html
    assert outcomes(junit) == [("safety", "refuted")]
    assert "given 20 bytes" in junit.find(".//failure").text


def test_no_step_is_covered_if_start_up_never_succeeds(tmp_path):
    before = "bool nf_init(vig_time now) { return false; } // reached"
    nf = write_nf(tmp_path / "nf", "return VIG_DROP; // undecided", before)
    _, html, junit = reports(tmp_path, nf)
    assert_marked_as_said(html, 2)
    assert outcomes(junit) == [("safety", "vacuous")]


def test_a_line_whose_number_is_its_callers_is_not_called_dead(tmp_path):
    nf = write_nf(tmp_path / "nf", "return one();", '#include "one.h"')
    (nf / "one.h").write_text("\n" * 4 + "static int one(void) { return 1; }\n")
    found = {line: mark for mark, line in marks(reports(tmp_path, nf)[1])}
    assert found["static int one(void) { return 1; }"] != "unreached"


def test_users_text_stays_text_whatever_its_bytes(tmp_path):
    markup = "</td></pre><script>alert(1)</script><img src=x>]]>{{ 7*7 }}"
    nf = write_nf(tmp_path / os.fsdecode(b'<i a="b">&\x01'), f"{PASS_THROUGH} // {markup} ODD")
    odd = b"\x01\x1b\xff\xef\xbf\xbe\xe2\x80\xae"
    (nf / "nf.c").write_bytes((nf / "nf.c").read_bytes().replace(b"ODD", odd))
    (nf / "<u>.py").write_bytes(f'assert out.dropped, "{markup}\\0" # '.encode() + odd)
    (nf / "vacuous.py").write_text("if pkt.len < 5:\n    return DROP\n")
    _, html, junit = reports(tmp_path, nf)
    tags, parser = {}, HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.setdefault(tag, []).extend(attributes)
    parser.feed(html)
    assert not tags.keys() & {"script", "img", "i", "u", "link", "iframe"}
    assert all(value.startswith("#") for name, value in tags["a"])
    assert not re.search(r"url\(|@import|[\x00-\x08\x1b\u202e]", html)
    assert f"// {markup} \\x01\\x1b" in text_of(html)
    kinds = [("safety", "system-out"), ("<u>.py", "refuted"), ("vacuous.py", "vacuous")]
    assert outcomes(junit) == kinds
    assert markup in junit.find(".//failure").get("message")


def test_bad_input_and_no_answer_are_reported_and_are_no_pass(tmp_path):
    _, html, junit = reports(tmp_path, write_nf(tmp_path / "nf", "return missing;"))
    assert "undeclared identifier 'missing'" in text_of(html)
    assert '<tr class=" fault"><th>5<' in html
    assert outcomes(junit) == [("input", "error")]
    assert outcomes(reports(tmp_path, os.fsdecode(b"no\xff\x02such"))[2]) == [("input", "error")]
    deep = "static int down(int n) { return n ? down(n - 1) : 0; }"
    _, html, junit = reports(tmp_path, write_nf(tmp_path / "nf", "return down(200);", deep))
    assert "never reached</span>" not in html
    assert outcomes(junit) == [("safety", "undecided")]


def test_a_graph_and_a_pair_have_pages(tmp_path):
    (graph := tmp_path / "it.click").write_text("FromDevice(0) -> ToDevice(1);\n")
    _, html, junit = reports(tmp_path, "nop", "--wrap", graph)
    assert "FromDevice(0) -> ToDevice(1);" in text_of(html)
    assert ("reached", "    return to_device(1);") in marks(html)
    assert "forward to port 1" in claims(html)["return to_device(1)"][1]
    assert [suite.get("name") for suite in junit] == ["nop", "it"]


def test_a_protocols_page_has_a_move_for_each_claim(tmp_path):
    write_nf(tmp_path / "pass", spec=COMPLETE)
    claim = "assert not out.dropped"
    text = f'a = node("pass")\ndef a_process():\n    if pkt.len == 99:\n        {claim}\n'
    (tmp_path / "protocol.py").write_text(text)
    _, html, junit = reports(tmp_path, tmp_path / "protocol.py")
    assert "given 99 bytes" in claims(html)[claim][1]
    assert outcomes(junit) == [("protocol.py", "system-out")]


@pytest.fixture
def proved(tmp_path):
    nf = write_nf(tmp_path / "nf", spec="assert port >= 0")
    sources = [read_sources(it) for it in inputs_of(Request(str(nf)))]
    report = verify_here(locate(str(nf)), solver=Solver(120))
    return Result("nf", report_data(report), report), sources


@pytest.mark.parametrize(
    ("search", "says"),
    [
        (lambda *_: time.sleep(600), "stopped at its limit"),
        (lambda *_: os._exit(9), "died"),
        (lambda *_: 1 // 0, "ZeroDivisionError"),
    ],
)
def test_a_search_that_hangs_or_fails_only_leaves_lines_undecided(
    proved, monkeypatch, search, says
):
    monkeypatch.setattr(coverage.reaching, "answers", search)
    started = time.monotonic()
    html = page_of([proved[0]], proved[1], 1 if "limit" in says else 600)
    assert time.monotonic() - started < 300  # it waited for neither
    assert says in html
    assert ": proved</title>" in html
    assert marks(html) == [("undecided", PASS_THROUGH)]


def test_a_source_that_changed_during_the_run_is_not_shown_as_proved(proved, tmp_path):
    write_nf(tmp_path / "nf", "return 99;")
    html = page_of([proved[0]], proved[1], 60)
    assert "nf.c changed during the run" in html
    assert "return 99" not in html
    assert not marks(html)


def test_a_failure_of_the_stack_is_in_both_reports(proved):
    where = {"file": "em_rxtx.c", "line": 7, "column": 0, "source": "ring[at + 1] = 0;"}
    finding = {"subject": "82540EM", "verdict": "refuted", "part": "tx", "reason": "overruns"}
    finding |= {"calls": [{"function": "send", "where": where}], "values": {}, "parts": {}}
    stack = {"layer": "dpdk", "shape": {"nic": "e1000"}, "findings": [finding], "lines": None}
    results = [Result("nf", proved[0].data | {"verdict": "refuted", "stacks": [stack]})]
    assert re.search("82540EM: tx: overruns.*ring", text_of(page_of(results)))
    last = outcomes(Xml.fromstring(junit_of(results)))[-1]
    assert last == ("dpdk stack with e1000: 82540EM", "refuted")


@slow
def test_a_proved_stack_has_its_lines_on_the_page(tmp_path):
    _, html, junit = reports(tmp_path, "nop", "--layer", "full", "--nic", "e1000")
    assert "e1000: proved dead trusted" in text_of(html)
    assert outcomes(junit)[-1] == ("full stack with e1000: settings and tables", "system-out")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("--junit nf/rows.inc", "is an input"),
        ("--report soft.html", "is an input"),
        ("--junit hard.xml", "is an input"),
        ("--report nf/new.py", "taken for a source"),
        ("--report nf", "is a folder"),
        ("--junit /dev/null", "not a plain file"),
        ("--junit no/such.xml", "there is no folder"),
        ("--report loop", "symbolic links"),
        ("--report it --junit ./it", "both name"),
        ("--out nf/nf.c/saved", "Not a directory"),
        ("--watch --report nf/rows.inc", "is an input"),
    ],
)
def test_a_bad_path_is_refused_before_the_proof(tmp_path, arguments, says):
    nf = write_nf(tmp_path / "nf", "no C", '#error\n#include "rows.inc"', "assert port >= 0")
    (nf / "rows.inc").write_text("// rows\n")
    (tmp_path / "soft.html").symlink_to(nf / "spec.py")
    (tmp_path / "hard.xml").hardlink_to(nf / "nf.c")
    (tmp_path / "loop").symlink_to("loop")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    run = vigil("verify", "nf", *arguments.split(), cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert says in run.stderr
    assert before == {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}


@pytest.mark.parametrize("page", ["no/such.html", "junit.xml"])
def test_a_refused_page_leaves_no_earlier_pass(tmp_path, page):
    (tmp_path / "junit.xml").write_text("<testsuites/>")
    vigil("verify", "nop", "--junit", "junit.xml", "--report", page, cwd=tmp_path)
    assert outcomes(Xml.parse(tmp_path / "junit.xml").getroot()) == [("input", "error")]
