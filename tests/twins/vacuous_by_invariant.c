// The only claim is about a state that the invariant rules out.
// with BUG: not proved
// says: no packet reaches any claim
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t one = 1;
  emap_put(seen, pkt->data, &one, now);
  return VIG_DROP;
}

/* spec
from state import seen
invariant(all(value == 1 for value in seen.values()))
if pkt.data[0] in seen and seen[pkt.data[0]] == 1 + BUG:
    return DROP
*/
