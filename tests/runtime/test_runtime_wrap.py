"""One NF wrapped in another."""

import random
import signal
import socket

import pytest
from forked import verify, vigil
from kit import write_nf
from nf_kit import (
    START,
    build_nf,
    execute,
    read_records,
    replay_captures,
    running,
    wait_until,
    write_pcap,
)
from puppet import (
    BROADCAST,
    DROP,
    PUPPET,
    Puppet,
    Wiring,
    script,
    without_random,
    wrapped_puppets,
)
from vigil.control.steps import Frame, Logged, Message, Sent, Steps, StepsError, Tick
from vigil.toolchain import build as builder
from vigil.toolchain import verify as verifier
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf
from vigil.validator.results import Verdict
from vigil.validator.solver import Solver

THROUGH = script(1, 1, 0)


def records(outputs, channel):
    return [o.data for o in outputs if isinstance(o, Logged) and o.channel == channel]


def random_step(chance, time, ports):
    def order():
        sizes = (chance.choice([0, 0, 1, -1, chance.randint(-127, 127)]) for _ in "fb")
        verdict = chance.choice([DROP, BROADCAST, 0, 1, chance.randrange(ports + 2)])
        return chance.choice([0, 0, 0, 1, 3]), *sizes, verdict

    data = script(order(), order(), order(), length=chance.choice([14, 61, 1514, 9215]))
    message = Message(time, chance.randrange(2), bytes([chance.randrange(ports + 2)]) + data)
    return chance.choice([Frame(time, 0, data)] * 4 + [message, Tick(time)])


@pytest.mark.parametrize(
    ("ports", "outer_idle", "inner_idle", "sanitize"),
    [(2, -1, -1, False), (3, 2, 1, False), (5, 0, 4, False), (3, 1, 0, True)],
)
def test_both_nfs_see_and_send_what_the_stated_wiring_says(ports, outer_idle, inner_idle, sanitize):
    settings = [f"PORTS={ports}", "TAG=7", "outer.TAG=9", "marks=1 70", "OUTER.marks=1 90"]
    settings += [f"IDLE_PORT={inner_idle}", f"outer.IDLE_PORT={outer_idle}"]
    chance = random.Random(ports)
    steps = [random_step(chance, START + at, ports) for at in range(500)]
    with Steps(wrapped_puppets(sanitize), ["--set", *settings], START) as node:
        outputs, counters = node.started + node.run(steps), node.finish()
    model = Wiring(Puppet(ports + 1, 9, 90, outer_idle), Puppet(ports, 7, 70, inner_idle))
    for step in steps:
        model.take(step)
    assert [(o.port, o.data) for o in outputs if isinstance(o, Sent)] == [
        (0, data) for data in model.sent
    ]
    for channel, nf in enumerate([model.outer, model.inner]):
        assert list(map(without_random, records(outputs, channel))) == nf.records
    assert len(model.lost) == 2 and model.lost.items() <= counters.items()
    assert counters["counter frames"] == model.inner.frames > 200
    assert counters["counter outer.frames"] == model.outer.frames
    assert counters["dropped by the NF"] == model.inner.dropped
    assert counters["dropped by the outer NF"] == model.outer.dropped


def test_a_replay_loses_nothing_of_the_widest_fan_out():
    widest = script((64, 0, 0, BROADCAST), (64, 0, 0, BROADCAST), 0)
    done = replay_captures(wrapped_puppets(), {0: [widest]}, "--set", "PORTS=63")
    assert done.port(0) == {"received": 1, "sent": 1 + 126 * 126, "unsent": 0, "missed": 0}
    assert sorted(path.name for path in done.out.iterdir()) == [
        *("log.txt", "outer-log.txt", "port0.pcap")
    ]


def test_a_replay_keeps_each_nfs_messages_and_records_apart(tmp_path):
    (tmp_path / "inner").write_text("1700000000 aa\n")
    (tmp_path / "outer").write_text("1700000000 bb\n1700000000.015 cc\n")
    controls = ["--control", tmp_path / "inner", "--outer-control", tmp_path / "outer"]
    done = replay_captures(wrapped_puppets(), {0: [THROUGH]}, *controls)
    assert done.sent(0) == [b"\3" + THROUGH[1:]]
    inner, outer = done.logged(), read_records(done.out / "outer-log.txt")
    assert b"".join(data[:1] for _, data in inner) == b"IC\xaaP\1T"
    assert b"".join(data[:1] for _, data in outer) == b"ITC\xbbTP\0P\2TC\xcc"


def test_being_wrapped_leaves_an_nfs_random_numbers_as_they_were():
    ticks = [Tick(at) for at in range(20)]
    with Steps(build_nf(PUPPET), seed=5) as alone, Steps(wrapped_puppets(), seed=5) as both:
        expected, outputs = records(alone.run(ticks), 0), both.run(ticks)
    assert records(outputs, 1) == expected
    outer = [record[7] for record in records(outputs, 0)]
    assert not {bytes(outer[at : at + 8]) for at in range(4)} & {
        bytes(record[7] for record in expected[at : at + 8]) for at in range(4)
    }


@pytest.mark.parametrize("stage", [1, 2, 3])
def test_the_sanitizers_fence_the_frame_at_every_stage(stage):
    fault = Frame(0, 0, script(1, (1, 0, 0, DROP), 0, faulty_stage=stage))
    expected = r"(?s)use-after-poison.*puppet\.c.*puppet in puppet crashed"
    with Steps(wrapped_puppets(True)) as node, pytest.raises(StepsError, match=expected):
        node.run([fault])


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--set", "PORTS=64"], "PORTS must be from 2 to 63"),
        (["--set", "outer.PORTS=3"], "always has one more port"),
        (["--set", "outer.TAG=256"], "outer.TAG must be from 0 to 255"),
        (["--set", "nothing=1"], "IDLE_PORT, outer.TAG"),
        (["--set", "outer.marks=1"], "--set outer.marks, row 1"),
        (["--set", "STARTS=no"], "puppet refused to start"),
        (["--set", "outer.STARTS=no"], "puppet refused to start"),
        (["--in", "1=x.pcap"], "only port 0 leads outside"),
    ],
)
def test_bad_options_are_refused(arguments, phrase):
    replay_captures(wrapped_puppets(), {0: [THROUGH]}, *arguments).assert_refused(phrase)


def test_the_outer_options_need_a_wrapped_nf(nop):
    execute(nop, "--outer-log", "x").assert_refused("with --wrap")


@pytest.fixture(scope="module")
def thin(tmp_path_factory):
    """A wrapper that sends all inward by its port 1, and has a spec that says so."""
    spec = (PUPPET.parents[3] / "spec" / "nop" / "spec.py").read_text()
    return write_nf(tmp_path_factory.mktemp("wrappers") / "thin", spec=spec)


def test_what_is_linked_is_what_was_proved(thin, tmp_path, monkeypatch):
    inner = write_nf(tmp_path / "marker", "pkt->data[0] = 0x5a;\nreturn vig_forward(1);")
    proved, compiled, explore, join = [], [], verifier.problem_of, builder.join

    def noting_proofs(program, *rest):
        proved.append(program.bitcode)
        return explore(program, *rest)

    def noting_bitcode(bitcodes, exports):
        compiled.append(bitcodes[0])
        return join(bitcodes, exports)

    monkeypatch.setattr(verifier, "problem_of", noting_proofs)
    monkeypatch.setattr(builder, "join", noting_bitcode)
    sources = [locate(str(folder)) for folder in (thin, inner)]
    for source in sources:
        assert verifier.verify(source, solver=Solver(120)).verdict is Verdict.PROVED
    outer, wrapped = map(compile_nf, sources)
    write_nf(inner, "return VIG_DROP;")  # the C is not read again
    program = builder.build(outer, inner=wrapped)
    assert compiled == proved and len(set(proved)) == 2
    assert replay_captures(program, {0: [bytes(60)]}).sent(0) == [b"\x5a" + bytes(59)]


def test_verify_proves_both_and_exits_with_the_worse(thin, tmp_path):
    good = verify(thin, "--wrap", "nop")
    assert [good[role]["nf"] for role in ("outer", "inner")] == ["thin", "nop"]
    assert (good["exit_code"], good["outer"]["safety_only"]) == (0, False)
    unsafe = write_nf(tmp_path / "unsafe", "return vig_forward(2);")
    bad = verify(thin, "--wrap", unsafe, "--out", tmp_path)
    assert (bad["exit_code"], bad["outer"]["verdict"]) == (1, "proved")
    broken = vigil("verify", write_nf(tmp_path / "broken", "return"), "--wrap", "nop")
    assert broken.returncode == 2
    assert "nop: proved" in broken.stdout and "both: error" in broken.stdout


def test_run_and_build_take_the_option(tmp_path):
    capture = write_pcap(tmp_path / "in.pcap", [THROUGH])
    done = vigil("run", PUPPET, "--in", f"0={capture}", f"--wrap={PUPPET}", "--out", tmp_path)
    assert "counter outer.frames: 2" in done.stdout
    assert vigil("build", PUPPET, "--wrap", PUPPET).stdout.strip() == str(wrapped_puppets())
    twice = vigil("run", "nop", "--wrap", "nop", "--wrap", "nop")
    assert (twice.returncode, "given twice" in twice.stderr) == (2, True)


def test_a_live_pair_has_a_socket_and_a_log_for_each_nf(tmp_path):
    device = ["--", "--vdev", "net_null0,no-rx=1"]
    logs = {"": tmp_path / "inner.log", "outer-": tmp_path / "outer.log"}
    options = [f"--{role}log={path}" for role, path in logs.items()]
    options += [f"--{role}control={tmp_path}/{role}s" for role in logs]
    with running(wrapped_puppets(), *options, *device) as node:
        for role, path in logs.items():
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(f"for {role}nf".encode(), f"{tmp_path}/{role}s")
            wait_until(lambda path=path: b"for ".hex() in path.read_text())
        assert node.stop().status == 0
    for role, path in logs.items():
        said = [data for _, data in read_records(path) if data.startswith(b"for ")]
        assert said == [f"for {role}nf".encode()]
    one_log = ["--log", logs[""], "--outer-log", logs[""]]
    execute(wrapped_puppets(), *one_log, *device).assert_refused("the same file")
    execute(wrapped_puppets(), *device, "--vdev", "net_null1").assert_refused("one interface")


def test_a_live_pair_takes_a_long_burst_and_jumbo_frames(network, thin, tmp_path):
    far, box = network.host("far"), network.host("box")
    network.wire(far, "eth0", box, "fabric", mtu=9202)
    program = builder.build(compile_nf(locate(str(thin))), inner=compile_nf(locate("nop")))
    burst = [at.to_bytes(4).ljust(60 if at % 50 else 9216, b"\2") for at in range(3000)]
    tap = far.capture()
    with running(*box.inside, program, "--iface", "fabric") as node:
        node.process.send_signal(signal.SIGSTOP)  # the ring alone must hold the burst
        for data in burst:
            tap.send(data)
        node.process.send_signal(signal.SIGCONT)
        assert [tap.receive() for _ in burst] == burst
        assert node.stop().port(0) == {"received": 3000, "sent": 3000, "unsent": 0, "missed": 0}
