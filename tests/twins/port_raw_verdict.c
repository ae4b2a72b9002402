// A verdict is none of the three kinds.
// with BUG: refuted
// says: forwards to port -3
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return pkt->data[0] == 7 ? -2 - BUG : VIG_DROP;
}
