// A table that the spec never names is written.
// with BUG: refuted
// says: changes seen on a branch
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG && pkt->len == 77)
    emap_put(seen, pkt->data, pkt->data, now);
  return VIG_DROP;
}

/* spec
COMPLETE = True
return DROP
*/
