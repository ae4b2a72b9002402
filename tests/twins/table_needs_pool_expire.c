// A precondition of pool_expire: a cutoff must be no later.
// with BUG: refuted
// says: pool_expire: a cutoff must be no later
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, pool, 4);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  pool_expire(t, now + BUG);
  return VIG_DROP;
}
