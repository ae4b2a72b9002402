// A precondition of maglev_build: there must be no more ids.
// with BUG: refuted
// says: maglev_build: there must be no more ids
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, maglev, 2, uint8_t);

void nf_tick(vig_time now) { maglev_build(t, (uint64_t[]){1, 2, 3}, 2 + BUG); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
