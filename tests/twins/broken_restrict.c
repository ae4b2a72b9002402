// Two restrict parameters name one byte.
// with BUG: refuted
// says: restrict
// unconfirmed: no sanitizer sees it
#include <vigil/nf.h>

static int set_both(uint8_t *restrict a, uint8_t *restrict b) {
  *a = 1;
  *b = 2;
  return *a;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return set_both(pkt->data, pkt->data + !BUG) == 1 ? VIG_BROADCAST : VIG_DROP;
}
