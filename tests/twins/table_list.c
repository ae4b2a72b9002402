// A value is added twice.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(history, list, CAPACITY, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG && vector_length(history) == 5)
    vector_append(history, pkt->data);
  return vector_append(history, pkt->data) ? VIG_BROADCAST : VIG_DROP;
}

/* spec
from state import history
COMPLETE = True
if history.full:
    return DROP
history.append(pkt.data[0])
return BROADCAST, pkt
*/
