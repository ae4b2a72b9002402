// A precondition of queue_push: a frame must have 14 to 9216.
// with BUG: refuted
// says: queue_push: a frame must have 14 to 9216
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, queue, 4, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  queue_push(t, pkt->data, pkt->len - BUG, &pkt->port);
  return VIG_DROP;
}
