// A flow's member is picked by the wrong key.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_STATE(ring, maglev, PORTS, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t member;
  return maglev_pick(ring, BUG ? &pkt->port : &pkt->len, &member) ? vig_forward(member) : VIG_DROP;
}

/* spec
from state import ring
COMPLETE = True
if not ring:
    return DROP
return ring[pkt.len], pkt
*/
