// A bounds check makes a pointer beyond the frame.
// with BUG: refuted
// says: points to offset 34
// unconfirmed: no sanitizer sees a pointer that is never used
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  bool fits = BUG ? pkt->data + 34 <= pkt->data + pkt->len : 34 <= pkt->len;
  return fits ? VIG_BROADCAST : VIG_DROP;
}
