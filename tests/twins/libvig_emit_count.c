// A step emits one frame too many.
// with BUG: refuted
// says: at most 64 frames
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  for (int copy = 0; copy < VIG_MAX_EMITS + BUG; copy++)
    vig_emit(0, pkt->data, 14);
  return VIG_DROP;
}
