// A frame is queued with a length that it does not have.
// with BUG: refuted
// says: the invariant fails after this step
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(waiting, queue, CAPACITY, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t frame[VIG_MAX_FRAME];
  uint16_t length;
  if (queue_peek(waiting, &length))
    queue_pop(waiting, frame, length);
  queue_push(waiting, pkt->data, pkt->len, &(uint16_t){pkt->len + BUG});
  return VIG_DROP;
}

/* spec
from state import waiting
invariant(all(tag == len(waiting.frame(at)) for at, tag in waiting.items()))
*/
