// A vector beside a table, by index, is not kept in step with it.
// with BUG: refuted
// says: the invariant fails after this step
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(flows, indexed_emap, CAPACITY, uint8_t, uint8_t);
NF_STATE(owners, vector, CAPACITY, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (emap_put(flows, pkt->data, pkt->data + 1, now) && (!BUG || pkt->len != 99))
    vector_set(owners, emap_index(flows, pkt->data), pkt->data);
  return VIG_DROP;
}

/* spec
from state import flows, owners
invariant(all(owners[flows.index(key)] == key for key in flows))
*/
