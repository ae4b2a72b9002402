// Only the timer overflows.
// with BUG: refuted
// says: overflow
#include <vigil/nf.h>

NF_COUNTER(ticks);

void nf_tick(vig_time now) { vig_count_add(ticks, now + (VIG_TIME_END + BUG)); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
