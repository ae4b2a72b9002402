// A timer that the spec does not describe empties a table.
// with BUG: refuted
// says: changes seen on a branch
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

void nf_tick(vig_time now) { emap_expire(seen, BUG ? now : 0); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
COMPLETE = True
return DROP
*/
