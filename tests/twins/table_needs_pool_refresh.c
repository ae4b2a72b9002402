// A precondition of pool_refresh: the index must be taken.
// with BUG: refuted
// says: pool_refresh: the index must be taken
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, pool, 4);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pool_has(t, 3))
    pool_refresh(t, 3 + ((uint64_t)BUG << 32), now);
  return VIG_DROP;
}
