// A large pool that was full has room once its indices expire, but not before.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_STATE(tickets, pool, 2000);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t ticket;
  if (pool_take(tickets, &ticket, now))
    return VIG_DROP;
  pool_expire(tickets, BUG ? now : 0);
  return pool_take(tickets, &ticket, now) && ticket == 1234 ? VIG_BROADCAST : VIG_DROP;
}

/* spec
return DROP
*/
