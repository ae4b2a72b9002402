// A false __builtin_assume would hide a read past the frame.
// with BUG: refuted
// says: assume
// unconfirmed: no sanitizer checks it
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  unsigned length = pkt->len;
  __builtin_assume(length >= 14 + BUG);
  return pkt->data[13 + BUG] ? VIG_DROP : VIG_BROADCAST;
}
