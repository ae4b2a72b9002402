"""`vigil chain replay`, against the bare NFs and against OpenSSL."""

import os
import random
import runpy
import subprocess
import sys

import pytest
from chain_kit import (
    BAD_SWITCH,
    CLIENT,
    EXAMPLES,
    FAR,
    NEAR,
    PUBLIC,
    SERVER,
    Attack,
    alerts,
    chain,
    example,
    invoke,
    logged,
    missing,
    outbound,
    text_of,
    violations,
)
from docs_kit import blocks_of
from kit import ROOT, write_nf
from marks import slow
from nf_kit import SECOND, START, build_nf, read_pcap, replay_captures, write_pcap
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.l2 import ARP, Ether
from vigil.control import keys
from vigil.control.auditbox import chain as stored
from vigil.control.auditbox import events, records
from vigil.control.auditbox.chain import DAY
from vigil.control.cli import app as vigil_app
from vigil.toolchain import proofs
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf
from vigil.validator.errors import InputError

MILLISECOND = SECOND // 1000


def replay(folder, policy, *options, **inputs):
    """What left by each gateway, and the fabric's frames, each with its time."""
    given = [
        f"--in={n}={write_pcap(folder / f'{n}.pcap', f, nano=True)}" for n, f in inputs.items()
    ]
    places = "--out", folder / "out", "--state", folder / "state"
    chain("replay", policy, *given, *places, "--unproved", "--fabric", *options)
    return {path.stem: read_pcap(path) for path in (folder / "out").iterdir()}


def around(folder, nf, *lines):
    edges = "pipelet out\nlan -> it.0\nit.1 -> wan\npipelet in\nwan -> it.1\nit.0 -> lan"
    text = "\n".join(["gateway lan", "gateway wan", f"nf it = {nf}", *lines, edges])
    (folder / "one.policy").write_text(text)
    return folder / "one.policy"


def conversations(reply_to, count=250):
    """Requests, replies, strangers and rubbish, with gaps that let flows expire."""
    dice, now, sides = random.Random(1), START, ([], [])
    for _ in range(count):
        now += dice.choice([0, 1, 1000, 1000, 7 * MILLISECOND, SECOND, 100 * SECOND])
        side, port, ttl = dice.randrange(2), 1024 + dice.randrange(6), dice.choice([64] * 9 + [1])
        addresses = (SERVER, reply_to) if side else (CLIENT, dice.choice([SERVER] * 9 + [PUBLIC]))
        ports = {"sport": 53, "dport": port} if side else {"sport": port, "dport": 53}
        ether = Ether(src=FAR, dst=NEAR) if side else Ether(src=NEAR, dst=FAR)
        ip = ether / IP(src=addresses[0], dst=addresses[1], ttl=ttl)
        layers = [
            *(UDP(**ports),) * 3,
            TCP(**ports, flags=dice.choice(["S", "SA", "A", "FA", "R"])),
            ICMP(type=0 if side else 8, id=port),
            ARP(op=2, hwsrc=FAR, psrc="203.0.113.254", pdst=PUBLIC),
            dice.randbytes(30),
        ]
        layer = dice.choice(layers)
        frame = (ether if isinstance(layer, ARP | bytes) else ip) / layer
        sides[side].append((now, bytes(frame / dice.randbytes(dice.choice([0, 9, 1400])))))
    return sides


@pytest.mark.parametrize(
    ("nf", "mode", "reply_to", "setting"),
    [
        ("nat", "flow", PUBLIC, "GATEWAY=203.0.113.254"),
        ("firewall", "packet", CLIENT, "UDP_TIMEOUT=2m"),
    ],
)
def test_a_wrapped_nf_sends_what_the_bare_one_does(tmp_path, nf, mode, reply_to, setting):
    lan, wan = conversations(reply_to)
    policy = around(tmp_path, nf, f"set {setting}", f"mode {mode}", "rotate every 10m")
    wrapped = replay(tmp_path, policy, lan=lan, wan=wan)
    bare = replay_captures(build_nf(nf), {0: lan, 1: wan}, "--set", setting)
    assert (wrapped["lan"], wrapped["wan"]) == (bare.timed(0), bare.timed(1))
    assert 20 < len(wrapped["lan"]) < len(wan) and len(wrapped["wan"]) > 50
    assert len(logged(tmp_path / "state", events.KeyRotated)) > 3
    assert not alerts(tmp_path / "state")


def test_a_reply_never_overtakes_its_request_even_by_one_gateway(tmp_path):
    (policy := tmp_path / "arm.policy").write_text(
        f"gateway arm\nnf fw = firewall\nnf nat\nclass reply from {SERVER}\n"
        "pipelet out\narm -> fw.0\nfw.1 -> nat.0\nnat.1 -> arm\n"
        "pipelet in\narm -> nat.1 if reply\nnat.0 -> fw.1\nfw.0 -> arm"
    )
    frames, ether = [], Ether(src=NEAR, dst=FAR)
    for port in range(1024, 1034):
        reply = ether / IP(src=SERVER, dst=PUBLIC) / UDP(sport=53, dport=port)
        frames += reply / b"early", ether / IP(src=CLIENT, dst=SERVER) / UDP(sport=port, dport=53)
        frames.append(reply / b"timely")
    left = replay(tmp_path, policy, arm=[(START, bytes(frame)) for frame in frames])["arm"]
    assert [text_of(frame) for _, frame in left] == [b"", b"timely"] * 10


@pytest.mark.parametrize("mode", ["packet", "flow"])
def test_the_manuals_openssl_commands_give_the_tags_on_the_fabric(tmp_path, mode):
    script = blocks_of(ROOT / "docs/auditbox/format.md", "sh")[0]
    script = script.replace("tail -c 28", "tail -c 36") if mode == "flow" else script
    policy = example("office", tmp_path, mode=mode, sample='all packets matching "udp port 2"')
    fabric = replay(tmp_path, policy, lan=[outbound(1, b"plain"), outbound(2, b"seen")])["fabric"]
    key = keys.load(keys.epoch_path(tmp_path / "state", 1), 16)
    assert len(fabric) == 6
    for _, frame in fabric:
        (tmp_path / "frame").write_bytes(frame)
        environment = {**os.environ, "KEY": key.hex()}
        tags = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment).split()
        assert tags.index(frame[-16:].hex().upper().encode()) == (b"seen" in frame)


def test_a_path_depends_on_the_port_that_an_nf_chose_and_on_what_it_rewrote(tmp_path):
    telnet = Ether(src=NEAR, dst=FAR) / IP(src=CLIENT, dst=SERVER) / TCP(dport=23)
    frames = [
        outbound(1, b"a"),
        outbound(1, b"b", 3),
        outbound(6667, b"c"),
        outbound(6667, b"d", 3),
    ]
    done = replay(tmp_path, EXAMPLES / "branching.policy", lan=[*frames, bytes(telnet)])
    assert [frame for _, frame in done["wan"]] == frames[:3]
    trailers = [records.split(frame, True)[1] for _, frame in done["fabric"]]
    assert [trailer.packet for trailer in trailers if trailer.target == 3] == [2, 4, 5]

    (folder := tmp_path / "nat").mkdir()
    lines = (
        f"class hidden from {PUBLIC}",
        "gateway x",
        "pipelet x",
        "lan -> it.0",
        "it.1 -> x if hidden",
    )
    done = replay(folder, around(folder, "nat", *lines), lan=frames[:1])
    assert (len(done["x"]), done["wan"]) == (1, [])


def test_the_end_of_a_capture_is_probed_and_drop_only_quiets_violations(tmp_path):
    frames = [outbound(1 + number % 2, b"%d" % number) for number in range(8)]
    policy = example("office", tmp_path)
    policy.write_text(policy.read_text().replace("-> nat.0", "-> nat.0 on violation drop"))
    attack = "--switch", BAD_SWITCH, "--switch-set=FROM=2", "--switch-set=SKIP=2"
    tail = f"--switch-set=ATTACK={Attack.DROP_FLOW:d}", "--switch-set=COUNT=9"
    left = replay(tmp_path, policy, *attack, *tail, lan=frames)["wan"]
    assert b"".join(text_of(frame) for _, frame in left) == b"012357"
    assert missing(state := tmp_path / "state") == {("fw", "nat"): 2}
    replay(tmp_path, policy, *attack, f"--switch-set=ATTACK={Attack.INJECT:d}", lan=frames)
    assert violations(state) == {(1, "bad_tag", "nat"): 1}
    assert alerts(state) == {("missing", "nat")}
    assert logged(state, events.KeyRotated) == [events.KeyRotated(1), events.KeyRotated(3)]


def test_outside_traffic_cannot_fill_a_table_inside(tmp_path):
    """Each admitted flow takes both branches, and so has two entries at the far gateway."""
    flood = [outbound(1, b"", ttl) for ttl in (64, 3)]
    frames = [f[:36] + flow.to_bytes(2) + f[38:] for flow in range(1, 401) for f in flood]
    done = replay(tmp_path, example("branching", tmp_path, "flows 300"), lan=frames)
    assert [frame for _, frame in done["wan"]] == frames[:600]
    assert not alerts(tmp_path / "state")


def test_a_long_gap_takes_bounded_work_and_full_size_frames_pass(tmp_path):
    sizes = [14, 1514, 9216 - 42, 9216 - 41]
    frames = [(START + at * 3000 * DAY, bytes(size)) for at, size in enumerate(sizes)]
    done = replay(tmp_path, around(tmp_path, "firewall"), lan=frames)
    assert done["wan"] == [(START, bytes(18)), *frames[1:3]]
    assert 3 <= len(logged(tmp_path / "state", events.KeyRotated)) <= 31
    assert not alerts(tmp_path / "state")


@pytest.mark.parametrize("count", [5000, pytest.param(1_000_000, marks=slow)])
def test_an_honest_run_across_rotations_loses_nothing_and_raises_nothing(tmp_path, count):
    kinds, spacing = [outbound(flow, b"%d" % flow) for flow in range(1, 101)], 25 * SECOND // count
    frames = [(START + number * spacing, kinds[number % 100]) for number in range(count)]
    policy = example("office", tmp_path, "rotate every 10s", sample="0.1% of packets")
    left = replay(tmp_path, policy, lan=frames)["wan"]
    assert [(time, text_of(f)) for time, f in left] == [(time, text_of(f)) for time, f in frames]
    assert len(logged(tmp_path / "state", events.KeyRotated)) == 3
    assert not alerts(tmp_path / "state")


def test_bad_input_is_refused_and_nothing_is_lost(tmp_path):
    policy, out, state = around(tmp_path, "firewall"), tmp_path / "out", tmp_path / "state"
    before = replay(tmp_path, policy, lan=[outbound(1, b"kept")])
    good = write_pcap(tmp_path / "good.pcap", [outbound(1, b"x")] * 3)
    (tmp_path / "cut.pcap").write_bytes(good.read_bytes()[:-5])
    other = example("branching", tmp_path)
    for phrase, given, *more in [
        ("names no gateway", f"it={good}"),
        ("No such file", "lan=absent.pcap"),
        ("as a pcap or pcapng", f"lan={policy}"),
        ("not an Ethernet", f"lan={write_pcap(tmp_path / 'raw.pcap', [], link=101)}"),
        ("damaged at frame 3", f"lan={tmp_path / 'cut.pcap'}"),
        ("would overwrite", f"lan={out / 'wan.pcap'}"),
        ("other files", f"lan={good}", "--state", out),
        ("as the state folder", f"lan={good}", "--state", good),
        ("cannot use", f"lan={good}", "--out", good),
        ("switch cannot start", f"lan={good}", "--switch-set", "SPEED=1"),
        ("already set", f"lan={good}", "--switch-set", "ports=9"),
    ]:
        with pytest.raises(InputError, match=phrase):
            chain(
                "replay", policy, "--in", given, "--out", out, "--state", state, "--unproved", *more
            )
    with pytest.raises(InputError, match="other nodes"):
        replay(tmp_path, other, lan=[])
    assert {path.stem: read_pcap(path) for path in out.iterdir()} == before
    assert not alerts(state)
    assert not any(proof.proved for proof in stored.load(state).proofs)


def test_an_unproved_nf_is_refused_by_its_line(tmp_path):
    nf = write_nf(tmp_path / "wrong", spec="return DROP")
    capture = write_pcap(tmp_path / "in.pcap", [])
    places = "--out", tmp_path / "out", "--state", tmp_path / "state"
    with pytest.raises(InputError, match=r"wrong is not proved: .*spec.py is refuted") as caught:
        chain("replay", around(tmp_path, nf), "--in", f"lan={capture}", *places)
    assert caught.value.where.line == 3 and "--unproved" in caught.value.remedy
    assert not (tmp_path / "out").exists()


def test_a_proof_is_remembered_only_until_something_changes(tmp_path, monkeypatch):
    folder = write_nf(tmp_path / "nf", spec="from ..far import *\nreturn far(), pkt")
    (tmp_path / "far.py").write_text(right := "def far():\n    return 1 if port == 0 else 0")
    program = compile_nf(locate(str(folder)))

    def outcome(program=program):
        stages = []
        return (
            "refuted"
            if proofs.unproved(program, stages.append)
            else "proved"
            if any(stage.startswith("proving") for stage in stages)
            else "known"
        )

    assert [outcome(), outcome()] == ["proved", "known"]
    (tmp_path / "far.py").write_text("def far():\n    return 1")
    assert [outcome(), outcome()] == ["refuted", "refuted"]
    (tmp_path / "far.py").write_text(right)
    assert outcome() == "known"
    monkeypatch.setattr("vigil.toolchain.store.prover", lambda: b"another version")
    assert outcome() == "proved"
    write_nf(folder, "return VIG_DROP;")
    assert outcome(compile_nf(locate(str(folder)))) == "refuted"


def test_the_demo_shows_the_alert_and_the_trail_and_needs_no_privileges(tmp_path, monkeypatch):
    shown, real_run = [], subprocess.run

    def run(command, **options):
        """Only the replay gets a process of its own, with none of root's powers."""
        if options:
            return real_run(command, **options)
        if "replay" in command:
            powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
            return real_run([*powerless, *command])
        done = invoke(vigil_app, *command[1:])
        shown.append(done.output)
        return subprocess.CompletedProcess(command, done.exit_code)

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(sys, "argv", ["demo.py", str(tmp_path / "demo")])
    runpy.run_path(str(EXAMPLES / "demo.py"), run_name="__main__")
    assert "bad_tag at nat" in shown[1] and f"{CLIENT} -> {PUBLIC}" in shown[2]
    assert "bad_tag" in (tmp_path / "demo/report.html").read_text()
