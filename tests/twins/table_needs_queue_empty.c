// A precondition of queue_pop: the queue must not be empty.
// with BUG: refuted
// says: queue_pop: the queue must not be empty
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, queue, 4, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (queue_length(t) || BUG)
    queue_pop(t, pkt->data, 0);
  return VIG_DROP;
}
