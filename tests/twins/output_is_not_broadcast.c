// `is` must not make a claim about the ports trivially true.
// with BUG: refuted
// says: it never floods
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return BUG ? VIG_BROADCAST : VIG_DROP; }

/* spec
assert out.ports is not BROADCAST, "it never floods"
*/
