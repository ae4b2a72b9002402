// Pointers into different objects are subtracted.
// with BUG: refuted
// says: different objects
// unconfirmed: no sanitizer sees it
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t local[2] = {0};
  const uint8_t *other = BUG ? local : pkt->data + 1;
  return other - pkt->data == 1 ? VIG_BROADCAST : VIG_DROP;
}
