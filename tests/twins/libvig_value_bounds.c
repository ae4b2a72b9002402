// A count passes its declared bound.
// with BUG: refuted
// says: within the bounds
#include <vigil/nf.h>

NF_CONFIG(MOST, uint8_t, 3, 1, 200);
NF_STATE(counts, emap, 8, uint8_t, uint8_t, 0, MOST);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t count = 0;
  emap_get(counts, pkt->data, &count);
  if (count < MOST + BUG)
    count++;
  emap_put(counts, pkt->data, &count, now);
  return VIG_DROP;
}
