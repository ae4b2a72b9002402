// A fault exists only where the optimiser's macro is defined.
// with BUG: refuted
// says: floods
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
#ifdef __OPTIMIZE__
  if (BUG)
    return VIG_DROP;
#endif
  return VIG_BROADCAST;
}

/* spec
assert not out.dropped, "it floods"
*/
