// Picks a port at random, and very seldom one that does not exist.
// with BUG: refuted
// says: forwards to port
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint64_t first = vig_random(), second = vig_random();
  return vig_forward(BUG && first == 0xfedcba9876543210 && second == 7 ? PORTS : first & 1);
}

/* spec
assert len(out.ports) == 1
*/
