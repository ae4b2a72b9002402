// Expiry comes after the insertion that needed its room.
// with BUG: refuted
// says: leaves seen otherwise
#include <vigil/nf.h>

NF_STATE(seen, emap, 4, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (!BUG)
    emap_expire(seen, now - 100);
  emap_put(seen, pkt->data, pkt->data + 1, now);
  emap_expire(seen, now - 100);
  return VIG_DROP;
}

/* spec
from state import seen
seen.expireOlder(now - 100)
seen[pkt.data[0]] = (pkt.data[1], now)
*/
