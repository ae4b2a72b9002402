// A function needs instructions that a host may lack.
// with BUG: not proved
// says: target
#include <vigil/nf.h>

#if BUG
__attribute__((target("avx512f")))
#endif
static int
odd(int number) {
  return number & 1;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return odd(pkt->len) ? VIG_DROP : VIG_BROADCAST;
}
