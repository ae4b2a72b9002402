// A precondition of queue_push: the tag must be within.
// with BUG: refuted
// says: queue_push: the tag must be within
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, queue, 4, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  queue_push(t, pkt->data, pkt->len, &(uint16_t){pkt->port + BUG});
  return VIG_DROP;
}
