// A recursion skips its base case.
// with BUG: not proved
// says: calls may nest
#include <vigil/nf.h>

static unsigned depth(unsigned left) { return left == 0 ? 0 : 1 + depth(left - 1 - BUG); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return depth(3) ? VIG_DROP : VIG_BROADCAST;
}
