// A precondition of vector_get: the index must be below.
// with BUG: refuted
// says: vector_get: the index must be below
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, list, 4, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->port < vector_length(t) + BUG)
    vector_get(t, pkt->port, pkt->data);
  return VIG_DROP;
}
