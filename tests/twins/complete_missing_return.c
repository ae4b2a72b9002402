// A complete spec forgets a branch.
// with BUG: refuted
// says: does not say what becomes
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
COMPLETE = True
for known in range(64 - BUG):
    if port == known:
        return DROP
*/
