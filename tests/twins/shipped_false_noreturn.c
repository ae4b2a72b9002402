// A function that promises not to return does.
// with BUG: refuted
// says: unreachable
#include <vigil/nf.h>

#if BUG
__attribute__((noreturn))
#endif
static void
give_up(void) {
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->len == 99)
    give_up();
  return VIG_DROP;
}
