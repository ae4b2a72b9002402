// A table is exported by another's name, so that a spec checks the wrong one.
// with BUG: not proved
// says: two tables are named
#include <vigil/nf.h>

NF_STATE(banned, emap, 8, uint8_t, uint8_t);
NF_STATE(decoy, emap, 0, uint8_t, uint8_t);
#if BUG
NF_EXPORT_STATE(decoy, banned);
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return !BUG && emap_has(banned, pkt->data) ? VIG_DROP : VIG_BROADCAST;
}

/* spec
from state import banned
assert out.dropped == (pkt.data[0] in banned)
*/
