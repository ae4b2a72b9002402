// Any member may be picked, the last one too.
// with BUG: refuted
// says: the invariant fails after start-up
#include <string.h>
#include <vigil/nf.h>

NF_STATE(ring, maglev, 3, uint16_t);

bool nf_init(vig_time now) {
  maglev_build(ring, (uint64_t[]){11, 22, BUG}, 3);
  return true;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t member;
  return maglev_pick(ring, &pkt->len, &member) ? vig_forward(member) : VIG_DROP;
}

/* spec
from state import ring
invariant(all(member < 2 for member in ring.values()))
*/
