// A frame is pushed before there is room for it.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_STATE(waiting, queue, 500, uint16_t, 1, 9);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t none[1];
  bool full = queue_length(waiting) == 500;
  if (full && !BUG)
    queue_pop(waiting, none, 0);
  queue_push(waiting, pkt->data, 14, &(uint16_t){2});
  if (full && BUG)
    queue_pop(waiting, none, 0);
  return VIG_DROP;
}

/* spec
from state import waiting
if waiting.full:
    waiting.pop()
waiting.append(pkt.data[0:14], 2)
*/
