// A precondition of vector_set: the index must be below.
// with BUG: refuted
// says: vector_set: the index must be below
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, list, 4, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (vector_length(t))
    vector_set(t, (uint64_t)BUG << 32, &pkt->port);
  return VIG_DROP;
}
