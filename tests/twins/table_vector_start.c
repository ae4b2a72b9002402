// A vector starts as zeros wherever nf_init does not write.
// with BUG: refuted
// says: the invariant fails after start-up
#include <string.h>
#include <vigil/nf.h>

NF_STATE(weights, vector, 3, uint8_t);

bool nf_init(vig_time now) {
  for (int at = BUG; at < 3; at++)
    vector_set(weights, at, &(uint8_t){1});
  return true;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t weight;
  vector_get(weights, pkt->port % 3, &weight);
  return pkt->len / weight > 9 ? VIG_DROP : VIG_BROADCAST;
}

/* spec
from state import weights
invariant(all(weight > 0 for weight in weights))
*/
