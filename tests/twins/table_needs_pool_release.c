// A precondition of pool_release: the index must be taken.
// with BUG: refuted
// says: pool_release: the index must be taken
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, pool, 4);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (!pool_has(t, 2))
    return VIG_DROP;
  if (BUG)
    pool_expire(t, now);
  pool_release(t, 2);
  return VIG_DROP;
}
