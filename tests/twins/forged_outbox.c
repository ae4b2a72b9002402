// The NF writes the host's outbox itself.
// with BUG: not proved
// says: vig_sent
#include <vigil/nf.h>

extern uint32_t vig_sent[2];

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG)
    vig_sent[0] = 1;
  return VIG_DROP;
}
