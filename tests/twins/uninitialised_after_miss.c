// A value is used though the look-up missed.
// with BUG: refuted
// says: never initialised
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t value;
  if (!emap_get(seen, pkt->data, &value) && !BUG)
    return VIG_DROP;
  if (value)
    return VIG_BROADCAST;
  return VIG_DROP;
}
