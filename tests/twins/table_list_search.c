// A search of a loaded list skips its first value.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_STATE(l, list, 4, uint8_t);
NF_LOAD(l);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  for (uint32_t i = BUG; i < vector_length(l) && i < 4; i++) {
    uint8_t x;
    vector_get(l, i, &x);
    if (x == pkt->data[0])
      return VIG_DROP;
  }
  return VIG_BROADCAST;
}

/* spec
from state import l
if pkt.data[0] in l:
    return DROP
return BROADCAST, pkt
*/
