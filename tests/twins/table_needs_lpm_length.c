// A precondition of lpm_add: a prefix has at most 32 bits.
// with BUG: refuted
// says: lpm_add: a prefix has at most 32 bits
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, lpm, 4, int8_t, -3, 3);

void nf_tick(vig_time now) { lpm_add(t, 0, 32 + BUG, &(int8_t){0}); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
