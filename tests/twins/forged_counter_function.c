// libVig is told to count in a function that is named as a counter would be.
// with BUG: refuted
// says: NF_COUNTER did not declare
// unconfirmed: libVig crashes, which is not the fault that was named
#include <vigil/nf.h>

NF_COUNTER(seen);

void vig_counter_forged(void) {}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_count(BUG ? (vig_counter *)(void *)vig_counter_forged : seen);
  return VIG_DROP;
}
