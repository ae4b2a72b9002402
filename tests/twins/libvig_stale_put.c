// An entry is stamped with a rounded time.
// with BUG: refuted
// says: a stamp must be this step's
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  emap_put(seen, pkt->data, pkt->data + 1, BUG ? now & ~1 : now);
  return VIG_DROP;
}
