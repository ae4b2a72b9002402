// Two indices that are taken differ, but need not be in order.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 256);
NF_STATE(tickets, pool, CAPACITY);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t first, second;
  if (!pool_take(tickets, &first, now) || !pool_take(tickets, &second, now))
    return VIG_DROP;
  return (BUG ? second + 5 == first : second == first) ? VIG_BROADCAST : VIG_DROP;
}

/* spec
return DROP
*/
