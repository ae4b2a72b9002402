"""The runtime gives the packet functions what they need, and sends what they leave."""

import struct

from forked import vigil
from kit import write_nf
from nf_kit import SECOND, read_pcap, write_pcap

RESIZE = """
int16_t front = vig_load16(pkt->data), back = vig_load16(pkt->data + 2);
return vig_packet_resize(pkt, front, back) ? VIG_BROADCAST : VIG_DROP;
"""
STAMP = """
vig_store64(pkt->data, vig_now());
vig_store48(pkt->data + 8, vig_random());
return vig_forward(1);
"""


def replay(folder, body, frames, ports):
    nf, capture = write_nf(folder, body), folder / "in.pcap"
    write_pcap(capture, [(at * SECOND, frame) for at, frame in enumerate(frames, 1)])
    options = "--in", f"0={capture}", "--out", folder / "out", "--set", f"PORTS={ports}"
    assert vigil("run", nf, *options).returncode == 0
    outputs = (read_pcap(folder / "out" / f"port{p}.pcap") for p in range(1, ports))
    return [[data for _, data in output] for output in outputs]


def test_a_replay_grows_and_shrinks_frames(tmp_path):
    fitting = [(60, 4, 0), (60, 0, 5), (60, -3, -7), (60, 1, 0), (60, 9156, 0), (14, 0, 9202)]
    fitting += [(9216, -9202, 0), (9216, -5000, 5000), (60, 20, -60), (60, 0, 0)]
    refused = [(60, 9157, 0), (60, -47, 0), (60, -61, 30), (9216, 0, 1)]
    frames, wanted = [], []
    for length, front, back in refused + fitting:
        frame = struct.pack("!hh", front, back) + bytes(at % 251 + 1 for at in range(length - 4))
        kept = frame[max(-front, 0) : length + min(back, 0)]
        frames.append(frame)
        wanted.append(bytes(max(front, 0)) + kept + bytes(max(back, 0)))
    assert replay(tmp_path, RESIZE, frames, 3) == [wanted[len(refused) :]] * 2


def test_a_replay_has_its_captures_time_and_the_same_random_numbers(tmp_path):
    (first,), (second,) = (replay(tmp_path / name, STAMP, [bytes(14)] * 3, 2) for name in "ab")
    assert first == second
    assert [int.from_bytes(frame[:8]) for frame in first] == [10**9, 2 * 10**9, 3 * 10**9]
    assert len({frame[8:] for frame in first}) == 3
