// A pragma falsely tells the optimiser that a loop's turns are independent.
// with BUG: not proved
// says: a promise to the optimiser
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->len < 80)
    return VIG_DROP;
  uint8_t *to = pkt->data + 1 + (pkt->port & 1), *from = pkt->data;
#if BUG
#pragma clang loop vectorize(assume_safety) unroll(disable)
#endif
  for (int at = 0; at < 64; at++)
    to[at] = from[at] + 1;
  return VIG_BROADCAST;
}

/* spec
if port == 0 and pkt.len >= 80:
    assert out.pkt.data[64] == (pkt.data[0] + 64) % 256
*/
