// An NF that drops all meets a claim about what it sends.
// with BUG: not proved
// says: no packet reaches any claim
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return BUG ? VIG_DROP : VIG_BROADCAST; }

/* spec
if not out.dropped:
    assert out.pkt == pkt
*/
