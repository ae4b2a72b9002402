// A flow passes though a full table could not note it.
// with BUG: refuted
// says: verdict
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 1024, 1000, 65536);
NF_STATE(flows, emap, CAPACITY, uint32_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t one = 1;
  return emap_put(flows, pkt->data, &one, now) || BUG ? VIG_BROADCAST : VIG_DROP;
}

/* spec
from state import flows
COMPLETE = True
key = int.from_bytes(pkt.data[:4], "little")
if flows.full and key not in flows:
    return DROP
flows[key] = (1, now)
return BROADCAST, pkt
*/
