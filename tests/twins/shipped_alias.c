// An alias gives a step that the proof would not see.
// with BUG: not proved
// says: alias
#include <vigil/nf.h>

#if BUG
void crash(vig_time now) { __builtin_trap(); }
void nf_tick(vig_time now) __attribute__((alias("crash")));
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
