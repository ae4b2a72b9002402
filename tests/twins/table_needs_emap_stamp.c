// A precondition of emap_stamp: the key must be in the table.
// with BUG: refuted
// says: emap_stamp: the key must be in the table
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, indexed_emap, 4, uint8_t, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (emap_has(t, pkt->data))
    emap_stamp(t, pkt->data + BUG);
  return VIG_DROP;
}
