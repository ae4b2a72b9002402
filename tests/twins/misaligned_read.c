// A frame is aligned to 2, but not to 4.
// with BUG: refuted
// says: align
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t word = BUG ? *(uint32_t *)(pkt->data + 4) : *(uint16_t *)(pkt->data + 4);
  return word ? VIG_DROP : VIG_BROADCAST;
}
