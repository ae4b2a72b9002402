// A frame is queued with a byte that was never written.
// with BUG: refuted
// says: never initialised
#include <string.h>
#include <vigil/nf.h>

NF_STATE(waiting, queue, 2, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t frame[15];
  memset(frame, 0, 15 - BUG);
  queue_push(waiting, frame, 15, frame);
  uint8_t tag;
  if (queue_peek(waiting, &tag) != 15)
    return VIG_DROP;
  queue_pop(waiting, frame, 15);
  vig_emit(0, frame, 15);
  return VIG_DROP;
}
