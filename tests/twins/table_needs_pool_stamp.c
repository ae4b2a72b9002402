// A precondition of pool_refresh: a stamp must be this step's.
// with BUG: refuted
// says: pool_refresh: a stamp must be this step's
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, pool, 4);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pool_has(t, 3))
    pool_refresh(t, 3, now + BUG);
  return VIG_DROP;
}
