// An entry is refreshed with a later time.
// with BUG: refuted
// says: a stamp must be this step's
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (emap_has(seen, pkt->data))
    emap_refresh(seen, pkt->data, now + BUG);
  return VIG_DROP;
}
