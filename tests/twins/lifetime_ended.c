// A pointer outlives its block.
// with BUG: refuted
// says: `inner` after its lifetime
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t outer = 0, *chosen = &outer;
  if (pkt->data[0]) {
    uint8_t inner = pkt->data[1];
    outer = inner;
    if (BUG)
      chosen = &inner;
  }
  return *chosen ? VIG_DROP : VIG_BROADCAST;
}
