// A cutoff lies in the future.
// with BUG: refuted
// says: a cutoff must be no later
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  emap_expire(seen, now + BUG);
  return VIG_DROP;
}
