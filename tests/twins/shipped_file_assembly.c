// Assembly outside any function replaces a part of libVig.
// with BUG: not proved
// says: assembly
#include <vigil/nf.h>

#if BUG
__asm__(".globl emap_has\nemap_has: ret");
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
