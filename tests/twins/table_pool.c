// A ticket that is used is not stamped again.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 256);
NF_STATE(tickets, pool, CAPACITY);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  pool_expire(tickets, now - 1000);
  uint32_t ticket = pkt->data[0];
  if (pool_has(tickets, ticket)) {
    if (pkt->port)
      pool_release(tickets, ticket);
    else if (!BUG)
      pool_refresh(tickets, ticket, now);
    return VIG_DROP;
  }
  if (!pool_take(tickets, &ticket, now))
    return VIG_DROP;
  pkt->data[0] = ticket;
  return VIG_BROADCAST;
}

/* spec
from state import tickets
COMPLETE = True
tickets.expireOlder(now - 1000)
if pkt.data[0] in tickets:
    if port:
        del tickets[pkt.data[0]]
    else:
        tickets[pkt.data[0]] = now
    return DROP
if tickets.full:
    return DROP
pkt.data[0] = out.pkt.data[0]
assert pkt.data[0] not in tickets and pkt.data[0] < CAPACITY
tickets[pkt.data[0]] = now
return BROADCAST, pkt
*/
