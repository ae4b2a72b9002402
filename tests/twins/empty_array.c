// An array of variable length has none.
// with BUG: refuted
// says: length is not positive
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t scratch[pkt->data[0] % 4 + !BUG];
  return sizeof scratch > 2 ? VIG_DROP : VIG_BROADCAST;
}
