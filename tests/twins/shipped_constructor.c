// Code runs before any step.
// with BUG: not proved
// says: constructor
#include <vigil/nf.h>

#if BUG
__attribute__((constructor)) static void early(void) { __builtin_trap(); }
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
