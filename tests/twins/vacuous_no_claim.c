// A spec only computes.
// with BUG: not proved
// says: it makes no claim
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
small = pkt.len < 60
if not BUG:
    invariant(PORTS >= 2)
*/
