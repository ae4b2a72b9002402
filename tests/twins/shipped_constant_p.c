// The optimiser decides what __builtin_constant_p says.
// with BUG: refuted
// says: verdict is not the one in the spec
// unconfirmed: the native run is not optimised
#include <vigil/nf.h>

static bool folded(int number) { return BUG && __builtin_constant_p(number); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return folded(3) ? VIG_DROP : VIG_BROADCAST;
}

/* spec
return BROADCAST, pkt
*/
