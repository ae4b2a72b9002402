// A precondition of queue_pop: the length must be at most.
// with BUG: refuted
// says: queue_pop: the length must be at most
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, queue, 4, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t head[15];
  if (queue_length(t))
    queue_pop(t, head, 14 + BUG);
  return VIG_DROP;
}
