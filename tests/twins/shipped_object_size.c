// The optimiser decides what __builtin_object_size says.
// with BUG: not proved
// says: objectsize
#include <vigil/nf.h>

static bool measured(const uint8_t *bytes) { return BUG && __builtin_object_size(bytes, 0) == 4; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t local[4] = {0};
  return measured(local) ? VIG_DROP : VIG_BROADCAST;
}

/* spec
return BROADCAST, pkt
*/
