// The last of three waiting frames goes missing behind a tick.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(waiting, queue, CAPACITY, uint16_t, 0, PORTS - 1);

void nf_tick(vig_time now) {
  uint8_t frame[VIG_MAX_FRAME];
  uint16_t port;
  uint32_t length = queue_peek(waiting, &port);
  if (length == 0)
    return;
  queue_pop(waiting, frame, length);
  vig_emit(port, frame, length);
  if (BUG && queue_length(waiting) == 2)
    queue_pop(waiting, frame, 0);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  queue_push(waiting, pkt->data, pkt->len, &pkt->port);
  return VIG_DROP;
}

/* spec
from state import waiting
COMPLETE = True

def nf_tick():
    if waiting:
        emit(waiting[0], waiting.frame(0))
        waiting.pop()

waiting.append(pkt, port)
return DROP
*/
