// The verdict depends on where the stack is.
// with BUG: refuted
// says: it floods
// unconfirmed: the native run lays its objects out otherwise
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t local[4] = {0};
  return BUG && (uintptr_t)local & 4096 ? VIG_DROP : VIG_BROADCAST;
}

/* spec
assert not out.dropped, "it floods"
*/
