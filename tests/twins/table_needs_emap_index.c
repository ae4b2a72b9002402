// A precondition of emap_index: the key must be in the table.
// with BUG: refuted
// says: emap_index: the key must be in the table
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, indexed_emap, 4, uint8_t, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (emap_put(t, pkt->data, &pkt->len, now) || BUG)
    emap_index(t, pkt->data);
  return VIG_DROP;
}
