// A variable is changed twice with no order between.
// with BUG: not proved
// says: unsequenced
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  int at = 0;
#if BUG
  int sum = pkt->data[at++] + pkt->data[at++];
#else
  int sum = pkt->data[at] + pkt->data[at + 1];
#endif
  return sum ? VIG_DROP : VIG_BROADCAST;
}
