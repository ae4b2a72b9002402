// The last free index of a large table is taken for none.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_STATE(flows, indexed_emap, 3000, int16_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (emap_has(flows, pkt->data) || !emap_put(flows, pkt->data, pkt->data, now))
    return VIG_DROP;
  return emap_full(flows) && emap_index(flows, pkt->data) == 3000 - 1000 * BUG ? VIG_BROADCAST
                                                                               : VIG_DROP;
}

/* spec
return DROP
*/
