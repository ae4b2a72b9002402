// A table with room for every key is never full for a new one; one with less can be.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_STATE(seen, map, 256 - BUG, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return map_put(seen, pkt->data, pkt->data) ? VIG_BROADCAST : VIG_DROP;
}

/* spec
return BROADCAST, pkt
*/
