// A hit does not refresh its entry.
// with BUG: refuted
// says: leaves seen otherwise
#include <vigil/nf.h>

NF_STATE(seen, emap, 64, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (!BUG && emap_has(seen, pkt->data))
    emap_refresh(seen, pkt->data, now);
  return VIG_DROP;
}

/* spec
from state import seen
key = pkt.data[0]
if key in seen:
    assert seen.stamp(key) <= now
    seen[key] = (seen[key], now)
*/
