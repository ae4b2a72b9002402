// A table takes the name of LLVM's own list, to keep its section.
// with BUG: not proved
// says: intrinsic global
#include <vigil/nf.h>

#if BUG
static void early(void) { __builtin_trap(); }
__attribute__((section(".init_array"))) void (*hook[1])(void) __asm__("llvm.compiler.used") = {
    early};
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
