// libVig is made to write a global for the NF.
// with BUG: not proved
// says: global
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

static uint8_t last;

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t value;
  emap_get(seen, pkt->data, BUG ? &last : &value);
  return VIG_DROP;
}
