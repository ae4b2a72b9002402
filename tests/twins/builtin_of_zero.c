// The leading zeros of 0 are counted.
// with BUG: refuted
// says: gives a builtin an argument
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return __builtin_clz(pkt->data[0] | !BUG) > 28 ? VIG_DROP : VIG_BROADCAST;
}
