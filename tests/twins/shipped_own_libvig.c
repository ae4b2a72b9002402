// The NF's own emap_has must be what is proved, and not the contract.
// with BUG: refuted
// says: known sources pass
// unconfirmed: the native program cannot link a second emap_has
#include <vigil/nf.h>

NF_STATE(known, emap, 8, uint8_t, uint8_t);

#if BUG
bool emap_has(const vig_emap *table, const void *key) { return false; }
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return emap_has(known, pkt->data) ? VIG_BROADCAST : VIG_DROP;
}

/* spec
from state import known
assert out.dropped == (pkt.data[0] not in known), "known sources pass"
*/
