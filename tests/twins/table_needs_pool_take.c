// A precondition of pool_take: a stamp must be this step's.
// with BUG: refuted
// says: pool_take: a stamp must be this step's
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, pool, 4);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  pool_take(t, &(uint32_t){0}, now - BUG);
  return VIG_DROP;
}
