// nf_init checks all but the last row that may be loaded.
// with BUG: refuted
// says: the invariant fails after start-up
#include <string.h>
#include <vigil/nf.h>

NF_STATE(weights, list, 4, uint8_t);
NF_LOAD(weights);

bool nf_init(vig_time now) {
  for (uint32_t at = 0; at < 4 - BUG && at < vector_length(weights); at++) {
    uint8_t weight;
    vector_get(weights, at, &weight);
    if (weight == 0)
      return false;
  }
  return true;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t weight = 1;
  if (pkt->port < vector_length(weights))
    vector_get(weights, pkt->port, &weight);
  return pkt->len / weight > 9 ? VIG_DROP : VIG_BROADCAST;
}

/* spec
from state import weights
invariant(all(weight > 0 for weight in weights))
*/
