// One port of three is left out of a flood.
// with BUG: refuted
// says: both others
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return BUG ? vig_forward(0) : VIG_BROADCAST;
}

/* spec
if PORTS == 3 and port == 1:
    assert list(out.ports) == [0, 2] and set(out.ports) == {2, 0}, "both others"
    assert list(out.ports) != [2, 0] and set(out.ports) != {0, 1}
*/
