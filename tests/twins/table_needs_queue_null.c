// Even no bytes may not be popped to a null pointer.
// with BUG: refuted
// says: null
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, queue, 4, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (queue_length(t))
    queue_pop(t, BUG ? NULL : pkt->data, 0);
  return VIG_DROP;
}
