// An index is taken earlier than an invariant on stamps allows.
// with BUG: refuted
// says: the invariant fails after this step
#include <string.h>
#include <vigil/nf.h>

NF_STATE(p, pool, 4);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t i;
  if (BUG || now > 5)
    pool_take(p, &i, now);
  return VIG_DROP;
}

/* spec
from state import p
invariant(all(s > 5 for s in p.values()))
*/
