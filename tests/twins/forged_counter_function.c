// libVig is told to count in a function that is named as a counter would be.
// with BUG: not proved
// says: keeps for its declarations
#include <vigil/nf.h>

NF_COUNTER(seen);

#if BUG
void vig_counter_forged(void) {}
#define seen ((vig_counter *)(void *)vig_counter_forged)
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_count(seen);
  return VIG_DROP;
}
