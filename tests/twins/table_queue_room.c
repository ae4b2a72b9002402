// A frame is popped into a buffer that may be too small.
// with BUG: refuted
// says: which has 100
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(waiting, queue, CAPACITY, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t frame[100];
  uint16_t port;
  uint32_t length = queue_peek(waiting, &port);
  if (length && length <= sizeof frame + BUG)
    queue_pop(waiting, frame, length);
  return VIG_DROP;
}
