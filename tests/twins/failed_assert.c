// An assert forgets jumbo frames.
// with BUG: refuted
// says: assert
#include <assert.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  assert(pkt->len <= (BUG ? 1518 : VIG_MAX_FRAME));
  return VIG_DROP;
}
