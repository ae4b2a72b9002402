// A value is copied into a smaller variable.
// with BUG: refuted
// says: of `value`, which has 3
// unconfirmed: the room is required even on a miss, which writes nothing
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint32_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t value[4 - BUG];
  return emap_get(seen, pkt->data, value) ? VIG_DROP : VIG_BROADCAST;
}
