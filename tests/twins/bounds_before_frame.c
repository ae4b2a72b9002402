// An index of -1 reads the byte before the frame.
// with BUG: refuted
// says: at offset -1 of pkt->data
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  int at = pkt->data[0] % 8 - BUG;
  return pkt->data[at] ? VIG_DROP : VIG_BROADCAST;
}
