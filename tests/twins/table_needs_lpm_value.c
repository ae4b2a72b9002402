// A precondition of lpm_add: the value must be within the bounds.
// with BUG: refuted
// says: lpm_add: the value must be within the bounds
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, lpm, 4, int8_t, -3, 3);

void nf_tick(vig_time now) { lpm_add(t, 0, 32, &(int8_t){-3 - BUG}); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
