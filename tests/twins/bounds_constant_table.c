// A look-up runs past a constant table.
// with BUG: refuted
// says: indexes outside an array
#include <vigil/nf.h>

static const uint8_t floods[5] = {0, 1, 1, 0, 1};

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t kind = pkt->data[12];
  return kind < 5 + BUG && floods[kind] ? VIG_BROADCAST : VIG_DROP;
}
