"""A loop that follows a table's links for many turns is proved, and its faults get examples."""

import pytest
from forked import verify
from kit import counterexample, write_nf

BEFORE = """
typedef struct { uint64_t word; uint32_t next, unused; } link;
NF_STATE(links, vector, 1024, link);
NF_STATE(keys, map, 16, uint8_t, uint64_t);
"""
BODY = """
uint64_t key, sum = 0;
if (!map_get(keys, pkt->data, &key))
  return VIG_DROP;
uint32_t at = 0;
for (int turn = 0; turn < 64; turn++) {
  if (at >= vector_length(links))
    break;
  link it;
  vector_get(links, at, &it);
  sum ^= it.word & key;
  at = it.next;
}
uint8_t bytes[8];
vig_store64(bytes, sum);
vig_log(bytes, 8);
return VIG_DROP;
"""
SPEC = """
from state import keys, links

if pkt.data[0] in keys:
    total, at = 0, 0
    for _ in range(64):
        if at >= len(links):
            break
        total, at = total ^ links[at].word & keys[pkt.data[0]], links[at].next
    log(total.to_bytes(8))
"""


def test_it_is_proved(tmp_path):
    assert verify(write_nf(tmp_path, BODY, BEFORE, SPEC), alone=True)["verdict"] == "proved"


@pytest.mark.parametrize(
    ("right", "wrong"), [("sum ^=", "sum |="), ("turn < 64", "turn < 63"), ("at >= v", "at > v")]
)
def test_a_fault_in_any_turn_is_refuted_and_confirmed(tmp_path, right, wrong):
    nf = write_nf(tmp_path, BODY.replace(right, wrong), BEFORE, SPEC)
    assert counterexample(verify(nf, alone=True))["confirmed"]
