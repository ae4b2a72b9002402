// The NF erases the key in the spec, and another.
// with BUG: refuted
// says: leaves seen otherwise
#include <vigil/nf.h>

NF_STATE(seen, emap, 64, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  for (int at = 0; at <= BUG; at++)
    if (emap_has(seen, pkt->data + at))
      emap_erase(seen, pkt->data + at);
  return VIG_DROP;
}

/* spec
from state import seen
del seen[pkt.data[0]]
*/
