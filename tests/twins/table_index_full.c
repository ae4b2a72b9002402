// Every index below the capacity is in use when a table is full, but no other.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(flows, indexed_emap, CAPACITY, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t key, value;
  if (!emap_full(flows) || pkt->len >= CAPACITY + BUG)
    return VIG_DROP;
  return emap_at(flows, pkt->len, &key, &value) ? VIG_DROP : VIG_BROADCAST;
}

/* spec
return DROP
*/
