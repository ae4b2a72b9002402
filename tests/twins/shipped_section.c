// A pointer in .init_array runs before any step.
// with BUG: not proved
// says: section
#include <vigil/nf.h>

#if BUG
static void early(void) { __builtin_trap(); }
__attribute__((used, section(".init_array"))) static void (*const hook)(void) = early;
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
