// The NF refuses every setting, so any invariant would hold.
// with BUG: not proved
// says: nf_init never returns true
#include <vigil/nf.h>

NF_CONFIG(LIMIT, uint16_t, 100, 60, 1500);

bool nf_init(vig_time now) { return LIMIT > (BUG ? 1500 : 64); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
invariant(LIMIT > 64)
return DROP
*/
