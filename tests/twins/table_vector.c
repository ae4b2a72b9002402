// A length is stored at the wrong place.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_STATE(lengths, vector, PORTS, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint16_t last;
  vector_get(lengths, pkt->port, &last);
  vector_set(lengths, BUG ? 0 : pkt->port, &pkt->len);
  return last == pkt->len ? VIG_DROP : VIG_BROADCAST;
}

/* spec
from state import lengths
COMPLETE = True
repeated = lengths[port] == pkt.len
lengths[port] = pkt.len
if repeated:
    return DROP
return BROADCAST, pkt
*/
