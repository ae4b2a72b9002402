// A resize moves bytes that were read through a restrict pointer.
// with BUG: refuted
// says: restrict
// unconfirmed: no sanitizer sees it
#include <vigil/nf.h>

static uint8_t pop(const uint8_t *restrict bytes, vig_packet *pkt) {
  uint8_t first = bytes[0];
  return vig_packet_resize(pkt, -1, 1) ? first : 0;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t copy = pkt->data[0];
  return pop(BUG ? pkt->data : &copy, pkt) ? VIG_BROADCAST : VIG_DROP;
}
