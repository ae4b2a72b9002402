// A pragma puts a pointer in .init_array, with no attribute.
// with BUG: not proved
// says: section
#include <vigil/nf.h>

#if BUG
static void early(void) { __builtin_trap(); }
#pragma clang section data = ".init_array"
__attribute__((used)) void (*hook)(void) = early;
#pragma clang section data = ""
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
