// A mapping is stored one way when the other way is taken.
// with BUG: refuted
// says: after this step
#include <vigil/nf.h>

NF_STATE(inside, emap, 8, uint8_t, uint8_t);
NF_STATE(outside, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const uint8_t *host = pkt->data, *alias = pkt->data + 1;
  if (emap_has(inside, host) || (!BUG && emap_has(outside, alias)))
    return VIG_DROP;
  if (emap_put(outside, alias, host, now))
    emap_put(inside, host, alias, now);
  return VIG_BROADCAST;
}

/* spec
from state import inside, outside
invariant(all(a in outside and outside[a] == h for h, a in inside.items()))
*/
