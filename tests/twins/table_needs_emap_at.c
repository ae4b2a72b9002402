// A precondition of emap_at: its outputs must lie apart.
// with BUG: refuted
// says: two outputs that overlap
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, indexed_emap, 4, uint8_t, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  emap_at(t, pkt->len, pkt->data + 2 - BUG, pkt->data);
  return VIG_DROP;
}
