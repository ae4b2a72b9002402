"""A replay's frames, order and clock."""

import resource
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import CAPTURES
from marks import needs_captures
from nf_kit import SECOND, START, execute, replay_captures, write_pcap
from runtime_kit import TICK, frame, probe_steps, write_pcapng
from scapy.utils import RawPcapReader

MICRO_MAGIC, NANO_MAGIC = bytes.fromhex("d4c3b2a1"), bytes.fromhex("4d3cb2a1")


def test_frames_of_any_length_pass_unchanged_and_quietly(nop):
    frames = [frame("x", 0, length) for length in (14, 15, 42, 59, 60, 1514, 2049, 9215, 9216)]
    done = replay_captures(nop, {0: frames, 1: frames[::-1]})
    assert (done.sent(1), done.sent(0)) == (frames, frames[::-1])
    assert done.port(0) == {"received": 9, "sent": 9, "unsent": 0, "missed": 0}
    assert done.stderr == ""
    assert sorted(path.name for path in done.out.iterdir()) == ["port0.pcap", "port1.pcap"]


@pytest.mark.parametrize("write", [write_pcap, write_pcapng])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("nano", [False, True])
def test_each_format_keeps_its_times(nop, tmp_path, write, order, nano):
    times = [0, START + 123456000, START + 999999000 + nano * 999, (2**32 - 1) * SECOND]
    frames = [(when, frame("x", i, 61 + i)) for i, when in enumerate(times)]
    done = replay_captures(nop, {0: write(tmp_path / "in", frames, order=order, nano=nano)})
    assert done.timed(1) == frames
    assert (done.out / "port1.pcap").read_bytes()[:4] == (NANO_MAGIC if nano else MICRO_MAGIC)


@needs_captures
def test_every_whole_frame_of_the_public_captures_leaves_nop_unchanged(nop, tmp_path):
    paths = [path for path in sorted(CAPTURES.glob("*.pcap*")) if "cooked" not in path.name]
    assert paths
    for path in paths:
        with RawPcapReader(str(path)) as reader:
            whole = [data for data, meta in reader if len(data) == meta.wirelen]
        done = execute(nop, "--in", f"0={path}", "--out", tmp_path, out=tmp_path)
        assert (done.sent(1), done.sent(0)) == (whole, []), path.name


def test_frames_that_proofs_do_not_cover_never_reach_the_nf(probe):
    frames = [frame("L", 0, length) for length in (0, 13, 14, 9216, 9217, 10241, 70000)]
    done = replay_captures(probe, {0: frames})
    assert [length for _, _, _, length, _ in probe_steps(done.logged())] == [14, 9216]
    assert done.counters() == {
        "dropped by the NF": 2,
        "skipped, under 14 bytes": 2,
        "skipped, over 9216 bytes": 3,
        "records logged": 2,
        "counter bytes_seen": 9230,
    }
    assert done.port(0)["received"] == 7


def test_cut_frames_are_skipped_with_a_warning_but_move_the_clock(nop):
    whole = frame("x")
    done = replay_captures(nop, {0: [(START, whole), (START + 9, whole, 1514), (START + 5, whole)]})
    assert done.timed(1) == [(START, whole), (START + 9, whole)]
    assert done.counters() == {"skipped, cut by the snap length": 1}
    assert "warning" in done.stderr
    assert "skipped 1 of 3 frames" in done.stderr


def test_merge_keeps_file_order_gives_ties_to_the_lower_port_and_never_goes_back(probe):
    times = {2: [10, 20], 0: [10, 30, 5, 30], 1: [10, 30, 40]}
    inputs = {
        port: [(START + when, frame("L", i)) for i, when in enumerate(own)]
        for port, own in times.items()
    }
    seen = [
        (now - START, port, i)
        for _, now, port, _, i in probe_steps(replay_captures(probe, inputs).logged())
    ]
    assert seen == [
        *[(10, 0, 0), (10, 1, 0), (10, 2, 0), (20, 2, 1)],
        *[(30, 0, 1), (30, 0, 2), (30, 0, 3), (30, 1, 1), (40, 1, 2)],
    ]


def test_two_files_can_feed_one_port(nop, tmp_path):
    a = write_pcap(tmp_path / "a=1 %s.pcap", [(START, frame("a")), (START + 2000, frame("c"))])
    b = write_pcap(tmp_path / "b.pcap", [(START + 1000, frame("b"))])
    out = tmp_path / "new" / "folder"
    done = execute(nop, "--in", f"0={a}", f"0={b}", f"--out={out}", out=out)
    assert done.sent(1) == [frame("a"), frame("b"), frame("c")]


def test_verdicts(probe):
    back, on, drop, everywhere = frame("F", 1), frame("F", 2), frame("V", 1), frame("V", 2)
    inputs = {1: [back, on, drop, everywhere], 3: [(START + SECOND, everywhere)]}
    done = replay_captures(probe, inputs)
    assert [done.sent(port) for port in range(4)] == [
        [everywhere, everywhere],
        [back, everywhere],
        [on, everywhere, everywhere],
        [everywhere],
    ]
    assert done.counters()["dropped by the NF"] == 1


def test_emitted_frames_leave_in_order_ahead_of_the_steps_own(probe):
    first, emitter, last = frame("F", 1), frame("E", 3), frame("F", 1, 70)
    done = replay_captures(probe, {0: [(START, first), (START, emitter), (START, last)]})
    assert done.sent(1) == [first, *(bytes([i]) + emitter[1:] for i in (0, 1, 2, 0xFF)), last]


def test_nothing_is_lost_when_whole_bursts_send_the_most_to_64_ports(probe):
    emitter = frame("E", 64, 200)
    done = replay_captures(probe, {63: [(START, emitter)] * 100})
    copies = [bytes([i]) + emitter[1:] for i in (*range(64), 0xFF)]
    assert done.sent(1) == copies * 100
    assert all(done.sent(port) == copies[-1:] * 100 for port in (0, *range(2, 63)))
    assert done.sent(63) == []


def test_no_buffer_leaks_over_a_long_capture(probe):
    kinds = [frame("F", 1), frame("V", 1), frame("V", 2), frame("F", 9), frame("x", 0, 5)]
    done = replay_captures(probe, {0: kinds * 4000})
    assert done.sent(1) == [frame("F", 1), frame("V", 2)] * 4000


def test_a_port_or_length_that_cannot_be_is_counted_and_dropped(probe):
    frames = [frame("F", 2), frame("F", 255), frame("V", 3), frame("N", 2), frame("R", 0)]
    done = replay_captures(probe, {0: frames})
    assert done.sent(0) == done.sent(1) == []
    assert done.counters()["dropped, no such port"] == 4
    assert done.counters()["dropped, impossible length"] == 2
    assert "vigil verify" in done.stderr


@pytest.mark.parametrize(
    ("bad", "cause"), [(frame("U", 40), "undefined behaviour"), (frame("W", 64), "memory access")]
)
def test_a_crash_names_the_frame_and_suggests_a_proof(probe, bad, cause):
    good = (START, frame("F", 1))
    done = replay_captures(probe, {0: [good, (START, frame("x"), 99), good, (START, bad), good]})
    assert done.status == 1
    for phrase in ("probe crashed", cause, "in nf_process, on frame 4 of", "vigil verify"):
        assert phrase in done.stderr
    assert list(done.out.iterdir()) == []


def test_the_nf_gets_its_stack_whatever_the_limit(probe):
    def limit_to(soft, hard):
        return lambda: resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))

    inputs = {0: [frame("K", 1)]}
    assert (
        replay_captures(probe, inputs, preexec_fn=limit_to(1 << 19, 1 << 23)).sent(1) == inputs[0]
    )
    replay_captures(probe, inputs, preexec_fn=limit_to(1 << 19, 1 << 19)).assert_refused("stack")


def test_init_runs_first_and_once(probe):
    done = replay_captures(probe, {0: [frame("L"), frame("L")]}, "--set", "LOG_INIT=on")
    assert [step[:2] for step in probe_steps(done.logged())] == [
        ("I", START),
        ("P", START),
        ("P", START + 1000),
    ]
    assert done.timed(1) == [(START, b"a frame from init")]


def test_init_can_refuse(probe):
    done = replay_captures(probe, {0: [frame("L")]}, "--set", "STARTS=off", "--set", "LOG_INIT=on")
    done.assert_refused("nf_init returned false")
    assert list(done.out.iterdir()) == []


def test_ticks_follow_the_captures_clock(probe):
    times = [START + 7, START + 7 + 2 * TICK, START + 4 * TICK]
    done = replay_captures(
        probe, {0: [(when, frame("L")) for when in times]}, "--set", "LOG_TICKS=on"
    )
    assert [(letter, now - START) for letter, now, *_ in probe_steps(done.logged())] == [
        *[("P", 7), ("T", 7 + TICK), ("T", 7 + 2 * TICK), ("P", 7 + 2 * TICK)],
        *[("T", 7 + 3 * TICK), ("P", 4 * TICK)],
    ]


def test_a_gap_of_decades_takes_a_bounded_number_of_ticks(probe):
    done = replay_captures(
        probe, {0: [(0, frame("L")), (START + 5, frame("L"))]}, "--set", "LOG_TICKS=on"
    )
    ticks = [now for letter, now, *_ in probe_steps(done.logged()) if letter == "T"]
    assert len(ticks) == 1000
    assert ticks == sorted(set(ticks))
    assert ticks[-1] == START


def test_the_bridge_learns_and_forgets_by_capture_time(bridge):
    hello = frame("x")
    reply = hello[6:12] + hello[:6] + hello[12:]
    inputs = {0: [(START, hello)], 1: [(START + 59 * SECOND, reply), (START + 61 * SECOND, reply)]}
    done = replay_captures(bridge, inputs, "--set", "PORTS=3", "--set", "EXP_TIME=1m")
    assert [done.sent(port) for port in range(3)] == [[reply, reply], [hello], [hello, reply]]
    assert done.counters()["counter flooded"] == 2


def test_runs_at_once_by_a_plain_user_give_the_same_bytes(unprivileged):
    folder, options = unprivileged
    frames = [frame("x", i % 256, 14 + i) for i in range(500)]
    write_pcap(folder / "in.pcap", frames).chmod(0o644)

    def run(name):
        return execute("./nop", "--in", "0=in.pcap", "--out", name, out=folder / name, **options)

    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(run, "abcd"))
    assert all(done.sent(1) == frames and done.stderr == "" for done in runs)
    assert len({(done.out / "port1.pcap").read_bytes() for done in runs}) == 1
