// A pragma puts a function in .init, which runs before any step.
// with BUG: not proved
// says: section
#include <vigil/nf.h>

#if BUG
#pragma clang section text = ".init"
__attribute__((used)) void early(void) { __builtin_trap(); }
#pragma clang section text = ""
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
