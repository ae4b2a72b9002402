// A table with room for every key is never full for a new one.
// with BUG: refuted
// says: port
#include <vigil/nf.h>

NF_STATE(seen, emap, 256 - BUG, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return emap_put(seen, pkt->data, pkt->data, now) ? VIG_DROP : vig_forward(PORTS);
}
