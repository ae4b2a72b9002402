// A restrict local and another pointer both change one byte.
// with BUG: refuted
// says: restrict pointer `only`
// unconfirmed: no sanitizer sees it
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  for (int at = 0; at < 3; at++) {
    uint8_t *restrict only = pkt->data + at;
    *only = 1;
    pkt->data[at + !BUG] = 2;
  }
  pkt->data[0] = 3;
  return VIG_BROADCAST;
}
