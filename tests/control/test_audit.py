"""What `vigil audit` says of logs whose story is known."""

import itertools
import re
import shutil
import struct
import subprocess
import sys
from html.parser import HTMLParser

import audit_kit as kinds
import pytest
from audit_kit import SECOND, START, Run, audit, audit_data, flip, udp
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import ROOT, vigil
from marks import no_fsync
from vigil.control import keys
from vigil.control.auditbox import events
from vigil.control.auditbox.audit import drawing, frames, trails
from vigil.control.auditbox.chain import Proof, Sampling

pytestmark = no_fsync


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def alerts(state, *args):
    return [
        (a["kind"], a["node"], a["edge"] and a["edge"]["lines"], a["count"])
        for a in audit_data(state, "alerts", *args)["alerts"]
    ]


def ways(state, packet=1):
    return [
        [(h["source"], h["target"], h["after"], h["end"] and h["end"]["kind"]) for h in t["hops"]]
        for t in audit_data(state, "trail", packet)["trails"]
    ]


def damage(state, node):
    (path,) = (state / "logs" / node).iterdir()
    path.write_bytes(flip(path.read_bytes(), -1))


def tshark(capture, *fields):
    options = itertools.chain.from_iterable(("-e", field) for field in fields)
    text = subprocess.check_output(["tshark", "-nr", capture, "-T", "fields", *options], text=True)
    return [line.split("\t") for line in text.splitlines()]


def page(state):
    audit(state, "report", "--out", out := state.parent / "report.html")
    return " ".join(out.read_text().split())


@pytest.mark.parametrize("mode", ["packet", "flow"])
def test_an_honest_run_is_clean_and_its_trail_shows_what_changed(state, mode):
    with Run(state, mode) as run:
        run.through(0x1234)
        run.record("fw", b"\5" + bytes(5), channel=1)  # the NF's own, whatever it looks like
    assert [audit(state, command).exit_code for command in ("verify", "alerts")] == [0, 0]
    assert "0x000000001234" in audit(state, "trail").stdout
    assert ways(state, 0x1234) == [
        [("lan", "fw", None, None), ("fw", "nat", 1, None), ("nat", "wan", 2, "left")]
    ]
    shown = audit(state, "trail", "0X1234").stdout
    assert shown.count("tag valid") == 3 and "fw changed nothing" in shown
    assert re.findall(r"^ {7}(.*)", shown, re.M) == [
        "IPv4 src: 10.0.0.2 -> 203.0.113.1",
        "UDP src_port: 4000 -> 1024",
    ]
    assert "No alert was raised" in page(state)


def test_an_edges_action_decides_which_violations_alert(state):
    with Run(state) as run:
        run.event("nat", kinds.BAD_TAG, flip(run.signed("wan", "nat", 1), 0))
        run.event("nat", kinds.LATE, run.signed("wan", "nat", 1))
        run.event("fw", kinds.MISROUTED, run.signed("wan", "nat", 1))
        run.overflow("ids", 0, 4)
    assert alerts(state) == [] and audit(state, "alerts", "--all").exit_code == 0
    assert "No alerts. --all shows 4 quiet ones." in audit(state, "alerts").stdout
    found = audit_data(state, "alerts", "--all")["alerts"]
    assert {a["kind"]: (a["claimed"], [e["tag"] for e in a["examples"]]) for a in found} == {
        "bad_tag": (True, ["wrong"]),
        "late": (False, ["valid"]),
        "misrouted": (False, ["valid"]),
        "samples_lost": (False, []),
    }


def test_what_always_alerts(state):
    with Run(state) as run:
        run.event("lan", kinds.TOO_SHORT, b"x" * 20)
        run.event("fw", kinds.BAD_TAG, flip(run.signed("wan", "nat", 1), 0))  # not an edge to fw
        run.event("fw", kinds.LATE, run.signed("lan", "fw", 1))
        run.event("ids", kinds.NO_LINK, run.signed("lan", "ids", 1))
        run.event("nat", kinds.GAP, run.signed("wan", "nat", 1, sequence=5), expected=3)
        run.overflow("nat", 70, 0)
        run.record("wan", b"\x63")
        run.note(events.Missing("wan", "nat", 9, 7))
        run.note(events.NodeSilent("ids"))
        run.note(events.NodeRestarted("ids"))
        run.note(events.DiskFull())
    assert alerts(state) == [
        ("too_short", "lan", None, 1),
        ("bad_tag", "fw", None, 1),
        ("late", "fw", [10], 1),
        ("no_link", "ids", None, 1),
        ("gap", "nat", [17], 1),
        ("overflow", "nat", None, 70),
        ("unknown_record", "wan", None, 1),
        ("missing", "nat", [17], 2),
        ("node_silent", "ids", None, 1),
        ("node_restarted", "ids", None, 1),
        ("disk_full", "controller", None, 1),
    ]
    result = audit(state, "alerts")
    assert result.exit_code == 1 and "seqNum 5 and not 3" in result.stdout
    assert "11 alerts were raised" in page(state)


def test_a_flood_is_one_alert_until_it_pauses(state):
    with Run(state) as run:
        for number in range(300):
            run.now += SECOND * (61 if number == 200 else 1)
            run.event("fw", kinds.UNKNOWN_EPOCH, struct.pack(">H", 100 + number) * 40)
    assert alerts(state) == [("unknown_epoch", "fw", None, 200), ("unknown_epoch", "fw", None, 100)]


def test_hops_are_in_causal_order_with_fan_out_whatever_the_clocks_say(state):
    with Run(state) as run:
        run.hop("lan", "fw", 1)
        to_ids, to_nat = run.send("fw", "ids", 1), run.send("fw", "nat", 1)
        run.now -= 5 * SECOND
        run.event("nat", kinds.RECEIVED, to_nat, 1)
        run.event("ids", kinds.RECEIVED, to_ids, 1)
        run.hop("ids", "nat", 1, udp(ttl=63))
        run.hop("nat", "wan", 1, udp(ttl=63))
    assert ways(state) == [
        [
            ("lan", "fw", None, None),
            ("fw", "ids", 1, None),
            ("ids", "nat", 2, None),
            ("nat", "wan", 3, "left"),
            ("fw", "nat", 1, "not_sent_on"),
        ]
    ]
    assert "fw answered with 2 frames: hops 2, 5" in audit(state, "trail", 1).stdout


@pytest.mark.parametrize(
    ("then", "end", "said"),
    [
        (lambda r, f: None, "lost", "nat has no record of it"),
        (lambda r, f: r.overflow("fw", 0, 1), "lost", "lost on the fabric"),
        (lambda r, f: r.overflow("nat", 1, 0), "lost", "lost on the fabric"),
        (lambda r, f: r.overflow("nat", 0, 1), "not_logged", "the log of nat overflowed"),
        (lambda r, f: r.note(events.NodeRestarted("nat")), "not_logged", "was interrupted"),
        (lambda r, f: r.event("nat", kinds.RECEIVED, f, 1), "not_sent_on", "not sent on by nat"),
        (lambda r, f: r.event("ids", kinds.MISROUTED, f), "refused", "by ids as misrouted"),
        (lambda r, f: r.event("nat", kinds.BAD_TAG, flip(f, 22)), "changed", "ttl: 64 -> 65"),
        (lambda r, f: r.event("nat", kinds.BAD_TAG, flip(f, -25)), "changed", "counter: 2 -> 3"),
        (lambda r, f: r.event("nat", kinds.BAD_TAG, flip(f, -1)), "changed", "trailer tag"),
    ],
)
def test_where_a_packet_ended(state, then, end, said):
    with Run(state) as run:
        run.hop("lan", "fw", 1)
        then(run, run.send("fw", "nat", 1))
    assert ways(state) == [[("lan", "fw", None, None), ("fw", "nat", 1, end)]]
    assert said in audit(state, "trail", 1).stdout


def test_a_much_later_overflow_does_not_excuse_a_loss(state):
    with Run(state) as run:
        run.hop("lan", "fw", 1)
        for packet in range(2, 6):
            run.now += 10 * SECOND
            run.through(packet)
        run.overflow("fw", 0, 1)
    assert ways(state) == [[("lan", "fw", None, "not_sent_on")]]


def test_a_trail_is_followed_across_a_record_that_its_sender_could_not_log(state):
    with Run(state) as run:
        run.hop("wan", "nat", 1)
        run.event("fw", kinds.RECEIVED, run.signed("nat", "fw", 1), 2)
        run.hop("fw", "lan", 1)
    assert ways(state) == [
        [("wan", "nat", None, None), ("nat", "fw", 1, None), ("fw", "lan", 2, "left")]
    ]
    assert "nat has no record of sending it" in audit(state, "trail", 1).stdout


def test_a_reused_id_is_another_trail_but_a_replay_is_not(state):
    with Run(state, "packet") as run:
        first = run.hop("lan", "fw", 1)
        run.now += 3600 * SECOND
        run.hop("wan", "nat", 1)
        run.event("fw", kinds.RECEIVED, first, 1)
        run.send("fw", "nat", 1)
        run.now += 3600 * SECOND
        run.event("fw", kinds.BAD_TAG, flip(run.signed("lan", "fw", 1), 0))
    assert ways(state) == [
        [("lan", "fw", None, "not_sent_on"), ("lan", "fw", None, None), ("fw", "nat", 2, "lost")],
        [("wan", "nat", None, "not_sent_on")],
        [("lan", "fw", None, "refused")],
    ]
    shown = audit(state, "trail", 1).stdout
    assert "the fabric replayed it" in shown and "only a claim" in shown


def test_tags_are_rechecked_with_the_epochs_key(state):
    with Run(state) as run:
        run.through(1)
    keys.epoch_path(state, 1).unlink()
    assert audit(state, "trail", 1).stdout.count("not rechecked") == 3
    keys.create(keys.epoch_path(state, 1), 16)
    result = audit(state, "trail", 1)
    assert (result.stdout.count("tag wrong"), result.exit_code) == (3, 1)


def test_flows_and_the_lists_of_ids(state, monkeypatch):
    with Run(state) as run:
        for packet, flow in enumerate([8, 0xABCD, 8, 9, 8]):
            run.through(packet, flow=flow)
            run.now += SECOND
    assert [t["packet"] for t in audit_data(state, "flow", 8)["trails"]] == [0, 2, 4]
    assert re.findall(r"^0x\w+", audit(state, "flow").stdout, re.M) == [
        "0x0000abcd",
        "0x00000009",
        "0x00000008",
    ]
    listed = audit_data(state, "trail", "--limit", 2)
    assert [row["packet"] for row in listed["sampled"]] == [3, 4] and listed["more"]
    monkeypatch.setattr(trails, "MOST_PACKETS", 2)
    cut = audit_data(state, "flow", 8)
    assert cut["left_out"] == 6 and [len(trail["hops"]) for trail in cut["trails"]] == [3, 3]


def test_captures_open_in_tshark(state, tmp_path):
    with Run(state) as run:
        run.now += 123456789
        last = run.through(1)
        for _ in range(5):
            run.event("wan", kinds.LATE, last)
        run.event("nat", kinds.LATE, run.signed("wan", "nat", 2))
    audit(state, "trail", 1, "--pcapng", trail := tmp_path / "trail.pcapng")
    audit(state, "alerts", "--pcapng", raised := tmp_path / "alerts.pcapng")
    assert trail.stat().st_mode & 0o077 == 0
    fields = "frame.interface_name", "ip.src", "frame.len", "frame.time_epoch", "frame.comment"
    rows = tshark(trail, *fields) + tshark(raised, *fields)
    assert [row[:2] for row in rows] == [
        ["lan -> fw", "10.0.0.2"],
        ["fw -> nat", "10.0.0.2"],
        ["nat -> wan", "203.0.113.1"],
        *[["violations at wan", "203.0.113.1"]] * 5,
        *[["nat -> wan", "203.0.113.1"]] * 5,
    ]
    assert {tuple(row[2:4]) for row in rows} == {(str(len(last)), "1700000000.123456789")}
    assert "UDP src_port: 4000 -> 1024; end: left" in rows[2][4] and "late at wan" in rows[-1][4]


def test_no_reader_shows_a_damaged_log_as_sound(state, tmp_path):
    with Run(state) as run:
        run.event("fw", kinds.LATE, run.hop("lan", "fw", 1))
        run.through(2)
    damage(state, "fw")
    damage(state, "lan")
    capture = tmp_path / "out.pcapng"
    for args in (["alerts"], ["trail", 1], ["flow", 7], ["trail"], ["flow"]):
        saving = ["--pcapng", capture] * (args not in (["trail"], ["flow"]))
        result = audit(state, *args, *saving)
        assert result.exit_code == 1 and "[from a damaged log]" in result.stdout
        assert "logs/fw/0000000000000000.log, byte " in result.stdout
        assert not saving or b"FROM A DAMAGED LOG" in capture.read_bytes()
    assert ways(state) == [[("lan", "fw", None, "not_logged")]]
    assert audit(state, "trail", 99).exit_code == audit(state, "verify").exit_code == 1
    assert "<strong>The logs were tampered with" in page(state)


def test_an_edited_policy_cannot_silence_an_alert(state):
    with Run(state) as run:
        run.event("fw", kinds.LATE, run.signed("lan", "fw", 1))
    policy = state / "chain.json"
    policy.write_text(policy.read_text().replace('"alert"', '"drop"'))
    assert audit_data(state, "verify")["integrity"]["findings"][0]["kind"] == "policy"
    result = audit(state, "alerts")
    assert result.exit_code == 1 and "not the policy that the controller ran" in result.stderr


@pytest.mark.parametrize(
    ("args", "why"),
    [
        (["trail", "2"], "no log holds the pktID 0x000000000002"),
        (["trail", "abc"], "not a pktID"),
        (["trail", "0x1000000000000"], "48 bits"),
        (["trail", "9" * 5000], "not a pktID"),
        (["flow", "0x100000000"], "32 bits"),
        (["flow", "7"], "packet mode"),
        (["trail", "--pcapng", "x"], "needs a pktID"),
        (["verify", "--checkpoints", "absent"], "cannot read absent"),
        (["verify", "--checkpoints", "state/chain.json"], "not a file of checkpoints"),
        (["report", "--out", "absent/x.html"], "cannot write"),
        (["report", "--out", "state/checkpoints"], "destroy evidence"),
    ],
)
def test_bad_input(state, monkeypatch, args, why):
    with Run(state, "packet") as run:
        run.through(1)
    monkeypatch.chdir(state.parent)
    data = audit_data(state, *args)
    assert data["exit_code"] == 2 and why in data["error"]["message"]


def test_a_folder_with_no_chain_is_not_clean(tmp_path):
    result = audit(tmp_path, "verify")
    assert result.exit_code == 2 and "holds no logs" in result.stderr


def test_the_page_stands_alone_and_users_text_stays_text(state):
    nasty = '<script>"\x1b[2J[red]'
    with Run(state, name=nasty, sampling=Sampling(1, filter=nasty)) as run:
        run.through(1)
        run.note(events.Trouble(nasty))
        run.event("nat", kinds.LATE, run.signed("fw", "nat", 1))
    assert '<script>"\\x1b[2J[red]' in audit(state, "alerts").stdout
    tags, parser, text = [], HTMLParser(), page(state)
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(text)
    assert not {"script", "link", "img"} & {tag for tag, _ in tags} and "&lt;script&gt;" in text
    ids = {f"#{attributes['id']}" for _, attributes in tags if "id" in attributes}
    assert {attributes["href"] for _, attributes in tags if "href" in attributes} <= ids
    marked = re.findall(r'class="edge([^"]*)"[^>]*><title>(.*?)<', text)
    assert len(marked) == 8
    assert [m for m in marked if m[0]] == [(" alerted", "fw → nat"), (" quiet", "wan → nat")]
    assert re.findall(r'class="label"[^>]*>(.*?)<', text) == ["web", "other"]
    for limit in ("no enclave", "assumed to be unforgeable", "does not notice loss"):
        assert limit in text


@pytest.mark.parametrize("proved", [[], [False], [True]])
def test_the_page_claims_only_recorded_proofs(state, proved):
    with Run(state, proofs=tuple(Proof("nat", it, specs=("spec.py",)) for it in proved)):
        text = page(state)
    assert "Not all of the chain" in text
    assert text.count("Proved<") == sum(proved)
    assert text.count("No proof is recorded") == 5 - sum(proved)


def test_the_page_does_not_warn_of_a_chain_that_is_all_proved(state):
    names = "auditbox/gateway", "auditbox/shim", "firewall", "nop", "nat"
    with Run(state, proofs=tuple(Proof(name, True, specs=("spec.py",)) for name in names)):
        text = page(state)
    assert "Not all of the chain" not in text and text.count("Proved<") == 5


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.sampled_from("abcdefghi")] * 2), unique=True, max_size=14))
def test_any_graph_is_drawn_with_no_overlap_and_arrows_from_source_to_target(pairs):
    picture = drawing.draw("abcdefghi", pairs)

    def touches(box, x, y):
        return -0.1 < x - box.x < box.width + 0.1 and -0.1 < y - box.y < box.height + 0.1

    for a, b in itertools.combinations(picture.boxes.values(), 2):
        assert not (-b.width < b.x - a.x < a.width and -b.height < b.y - a.y < a.height)
    ends = []
    for pair in pairs:
        path = re.findall(r"([-\d.]+),([-\d.]+)", picture.arrows[pair].path)
        points = [(float(x), float(y)) for x, y in path]
        assert all(0 <= x <= picture.width and 0 <= y <= picture.height for x, y in points)
        assert touches(picture.boxes[pair[0]], *points[0])
        assert touches(picture.boxes[pair[1]], *points[-1])
        ends += points[0], points[-1]
    assert len(set(ends)) == len(ends)


LINK = "020000000002 020000000001"
IP6 = f"{LINK} 86dd 60000000 0008 3a40 {'20010db8' + '0' * 23}1 {'20010db8' + '0' * 23}2"
TCP = f"{LINK} 0800 4500002c 00010000 40060000 0a000001 0a000002 04000050"
TCP += "00000000 00000000 6002ffff 00000000"
ARP = f"{LINK} 0806 0001 0800 0604 0001 020000000001 0a000001 000000000000 0a000002"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (ARP, ARP.replace("0604 0001", "0604 0002"), [("ARP operation", "1", "2")]),
        (IP6 + "8000000000010001", IP6 + "8100000000010001", [("ICMPv6 type", "128", "129")]),
        (IP6, IP6.replace("3a40", "3a3f"), [("IPv6 hop_limit", "64", "63")]),
        (TCP + "020405b4", TCP + "02040500", [("TCP options", "020405b4", "02040500")]),
        (
            f"{LINK} 88b5 aa",
            f"{LINK} 8100 0005 88b5 aa",
            [
                ("Ethernet ether_type", "0x88b5", "0x8100"),
                ("VLAN", None, "pcp 0, dei 0, id 5, ether_type 0x88b5"),
                ("length", "15", "19"),
            ],
        ),
        (
            f"{LINK} 88b5 0000 0000000000",
            f"{LINK} 88b5 0101 0000000000 ff",
            [
                ("length", "21", "22"),
                ("payload[0:2]", "0000", "0101"),
                ("payload[7:8]", None, "ff"),
            ],
        ),
    ],
)
def test_changed_fields(before, after, expected):
    found = frames.changes(bytes.fromhex(before), bytes.fromhex(after))
    assert found == [frames.Change(*change) for change in expected]


@pytest.mark.parametrize("frame", [udp(payload=b"x"), bytes.fromhex(TCP + "020405b4")])
def test_no_changed_byte_goes_unshown(frame):
    assert all(frames.changes(frame, flip(frame, at)) for at in range(len(frame)))


def test_the_stored_state_of_version_1_opens(state):
    shutil.copytree(ROOT / "tests/control/stored/version1", state)
    for key in (state / "keys").iterdir():
        key.chmod(0o600)  # git keeps no modes
    assert "left the chain by wan" in vigil("audit", "trail", "1", "--state", state).stdout
    assert alerts(state) == [("bad_tag", "fw", [10], 1), ("missing", "fw", [10], 1)]
    integrity = audit_data(state, "verify")["integrity"]
    assert integrity["sound"] and integrity["logs"][0]["first"] == START
    assert [log["entries"] for log in integrity["logs"]] == [1, 3, 0, 2, 1, 4]


def test_other_commands_do_not_load_the_audits_work():
    code = "import sys, vigil.control.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "vigil.control.auditbox.audit.cli" in loaded
    assert not {"jinja2", "cryptography", "vigil.control.auditbox.audit.commands"} & set(loaded)
