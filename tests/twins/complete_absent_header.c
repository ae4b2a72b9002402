// A complete spec reads a header without a test.
// with BUG: refuted
// says: it needs that pkt has an IPv4 header
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
COMPLETE = True
if (BUG or pkt.ip) and pkt.ip.ttl == 0:
    return DROP
return DROP
*/
