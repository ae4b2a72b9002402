// A helper's null result is read.
// with BUG: refuted
// says: null
#include <vigil/nf.h>

static const uint8_t *tag(const vig_packet *pkt) { return pkt->len >= 18 ? pkt->data + 14 : NULL; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const uint8_t *found = tag(pkt);
  return (BUG || found) && *found ? VIG_DROP : VIG_BROADCAST;
}
