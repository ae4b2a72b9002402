// A precondition of vector_set: the value must be within the bounds.
// with BUG: refuted
// says: vector_set: the value must be within the bounds
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, list, 4, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (vector_length(t))
    vector_set(t, 0, &(uint16_t){pkt->port + BUG});
  return VIG_DROP;
}
