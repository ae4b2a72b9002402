// A counter is read, which would make it hidden state.
// with BUG: refuted
// says: reads the inside of `frames`
// unconfirmed: no sanitizer sees it
#include <vigil/nf.h>

NF_COUNTER(frames);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_count(frames);
  return BUG && frames->total > 1000 ? VIG_DROP : VIG_BROADCAST;
}
