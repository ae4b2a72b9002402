// Erasing a key and putting it back need not keep its index.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(flows, indexed_emap, CAPACITY, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG && emap_has(flows, pkt->data))
    emap_erase(flows, pkt->data);
  emap_put(flows, pkt->data, pkt->data + 1, now);
  return VIG_DROP;
}

/* spec
from state import flows
flows[pkt.data[0]] = (pkt.data[1], now)
*/
