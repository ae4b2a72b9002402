// One input is sent back unchanged.
// with BUG: refuted
// says: it is changed
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  pkt->data[pkt->len - 1] = BUG ? 0 : ~pkt->data[pkt->len - 1];
  return VIG_BROADCAST;
}

/* spec
assert out.pkt != pkt, "it is changed"
*/
