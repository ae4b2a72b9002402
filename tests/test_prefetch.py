"""nf_prefetch is proved safe, and to change nothing."""

import pytest
from forked import verify
from kit import COMPLETE, PASS_THROUGH, counterexample, write_nf

STATE = """
NF_STATE(seen, emap, 64, uint32_t, uint8_t);
NF_STATE(routes, lpm, 64, uint8_t);
NF_COUNTER(frames);
"""


def verified(folder, body):
    before = f"{STATE}void nf_prefetch(const vig_packet *pkt) {{\n{body}\n}}"
    return verify(write_nf(folder / "nf", PASS_THROUGH, before, COMPLETE))


def test_it_may_read_and_hint_and_a_complete_spec_need_not_name_it(tmp_path):
    body = """
    const vig_ipv4_header *ip = vig_guess_ipv4(pkt);
    if (ip && !emap_has(seen, ip->src)) {
      emap_prefetch(seen, ip->dst, true);
      lpm_prefetch(routes, vig_load32(ip->dst));
    }"""
    assert verified(tmp_path, body)["verdict"] == "proved"


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("pkt->data[0] = pkt->data[1];", "writes to pkt->data"),
        ("emap_put(seen, pkt->data, pkt->data, vig_now());", "may change nothing"),
        ("emap_expire(seen, vig_now());", "may change nothing"),
        ("if (pkt->len == 99) vig_count(frames);", "may change nothing"),
        ("vig_emit(0, pkt->data, pkt->len);", "may change nothing"),
        ("vig_log(pkt->data, 1);", "may change nothing"),
        ("vig_random();", "may change nothing"),
        ("vig_packet_resize((vig_packet *)pkt, 0, 2);", "may change nothing"),
    ],
)
def test_any_change_is_refuted(tmp_path, body, says):
    example = counterexample(verified(tmp_path, body))
    assert example["entry_point"] == "nf_prefetch"
    assert says in example["message"]


def test_a_read_past_the_frame_is_refuted_and_confirmed(tmp_path):
    example = counterexample(verified(tmp_path, "emap_prefetch(seen, pkt->data + 30, true);"))
    assert (example["entry_point"], example["confirmed"]) == ("nf_prefetch", True)
    assert len(example["bytes"]) // 2 < 34
