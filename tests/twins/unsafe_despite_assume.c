// A spec's assume must not narrow the proof of safety.
// with BUG: refuted
// says: at offset 59 of pkt->data
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return (BUG || pkt->len >= 60) && pkt->data[59] ? VIG_DROP : VIG_BROADCAST;
}

/* spec
assume(pkt.len >= 60)
assert out.dropped == (pkt.data[59] != 0)
*/
