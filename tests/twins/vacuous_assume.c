// An assumption leaves no packet.
// with BUG: not proved
// says: no packet reaches any claim
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
assume(port >= (PORTS if BUG else 1))
return DROP
*/
