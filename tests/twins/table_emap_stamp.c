// An entry's age is judged one nanosecond off.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(seen, emap, CAPACITY, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  emap_expire(seen, now - 1000);
  if (emap_has(seen, pkt->data))
    return now - emap_stamp(seen, pkt->data) < 10 + BUG ? VIG_DROP : 0;
  return emap_full(seen) ? VIG_DROP : 0;
}

/* spec
from state import seen
COMPLETE = True
seen.expireOlder(now - 1000)
if now - seen.stamp(pkt.data[0]) < 10 if pkt.data[0] in seen else seen.full:
    return DROP
return 0, pkt
*/
