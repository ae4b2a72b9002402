// An entry expires one nanosecond early.
// with BUG: refuted
// says: leaves seen otherwise
#include <vigil/nf.h>

NF_CONFIG(TIMEOUT, vig_time, 1000, 1, 1000000000000);
NF_STATE(seen, emap, 64, uint16_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  emap_expire(seen, now - TIMEOUT + BUG);
  return VIG_DROP;
}

/* spec
from state import seen
seen.expireOlder(now - TIMEOUT)
*/
