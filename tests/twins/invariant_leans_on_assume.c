// An invariant holds only for the packets that the spec assumes.
// with BUG: refuted
// says: after this step
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG || pkt->data[1] < 10)
    emap_put(seen, pkt->data, pkt->data + 1, now);
  return VIG_DROP;
}

/* spec
from state import seen
assume(pkt.data[1] < 10)
return DROP
invariant(all(value < 10 for value in seen.values()))
*/
