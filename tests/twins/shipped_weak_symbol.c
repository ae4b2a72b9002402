// Only the linker knows whether a weak function exists.
// with BUG: not proved
// says: absent
#include <vigil/nf.h>

extern int absent(void) __attribute__((weak));

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return BUG && !absent ? VIG_DROP : VIG_BROADCAST;
}

/* spec
return BROADCAST, pkt
*/
