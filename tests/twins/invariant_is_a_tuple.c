// A comma for `and` would make an invariant say nothing.
// with BUG: not proved
// says: always true
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t, 1, 9);

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
from state import seen
if BUG:
    invariant(all((v > 0, v < 5) for v in seen.values()))
return DROP
*/
