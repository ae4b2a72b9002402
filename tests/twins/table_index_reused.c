// An index is unique only while its entry lasts.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(flows, indexed_emap, CAPACITY, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (!emap_has(flows, pkt->data) || emap_has(flows, pkt->data + 1))
    return VIG_DROP;
  uint32_t index = emap_index(flows, pkt->data);
  if (BUG)
    emap_expire(flows, now);
  if (!emap_put(flows, pkt->data + 1, pkt->data, now))
    return VIG_DROP;
  return emap_index(flows, pkt->data + 1) == index ? VIG_BROADCAST : VIG_DROP;
}

/* spec
return DROP
*/
