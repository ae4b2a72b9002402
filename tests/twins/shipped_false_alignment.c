// A promise of alignment is false.
// with BUG: not proved
// says: a promise to the optimiser
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const uint8_t *bytes = BUG ? __builtin_assume_aligned(pkt->data, 16) : pkt->data;
  return bytes[0] ? VIG_DROP : VIG_BROADCAST;
}
