// A constant table is written through a cast.
// with BUG: refuted
// says: constant
#include <vigil/nf.h>

static const uint8_t preset[2] = {1, 2};

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t copy[2] = {1, 2};
  volatile uint8_t *target = BUG ? (uint8_t *)preset : copy;
  target[1] = pkt->data[0];
  return VIG_DROP;
}
