// Two tables that should hold as many keys as each other drift apart.
// with BUG: refuted
// says: the invariant fails after this step
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(keys, map, CAPACITY, uint16_t, uint8_t);
NF_STATE(order, list, CAPACITY, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if ((BUG || !map_has(keys, pkt->data)) && map_put(keys, pkt->data, pkt->data))
    vector_append(order, pkt->data);
  return VIG_DROP;
}

/* spec
from state import keys, order
invariant(len(keys) == len(order) and all(key in keys for key in order))
*/
