// The NF lengthens its frame.
// with BUG: refuted
// says: pkt
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG && pkt->len == 60)
    pkt->len = 64;
  return VIG_BROADCAST;
}
