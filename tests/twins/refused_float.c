// Floating point is outside the proof.
// with BUG: not proved
// says: floating point
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return (BUG ? pkt->len * 0.5 > 30 : pkt->len > 60) ? VIG_DROP : VIG_BROADCAST;
}
