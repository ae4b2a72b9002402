// Only the linker knows whether a weak variable exists.
// with BUG: not proved
// says: undefined variable `absent`
#include <vigil/nf.h>

extern const int absent __attribute__((weak));

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return BUG && !&absent ? VIG_DROP : VIG_BROADCAST;
}

/* spec
return BROADCAST, pkt
*/
