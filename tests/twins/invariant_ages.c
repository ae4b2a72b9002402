// An invariant about `now` is broken by time alone.
// with BUG: refuted
// says: after this step
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

void nf_tick(vig_time now) {
  if (!BUG)
    emap_expire(seen, now - 100);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  emap_expire(seen, now - 100);
  emap_put(seen, pkt->data, pkt->data, now);
  return VIG_DROP;
}

/* spec
from state import seen
invariant(all(seen.stamp(key) >= now - 100 for key in seen))
*/
