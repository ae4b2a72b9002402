// An index is freed while a map still holds it.
// with BUG: refuted
// says: the invariant fails after this step
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 256);
NF_STATE(tickets, pool, CAPACITY);
NF_STATE(held, map, CAPACITY, uint32_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t ticket = pkt->data[0];
  if (map_has(held, &ticket)) {
    pool_release(tickets, ticket);
    if (!BUG)
      map_erase(held, &ticket);
  } else if (pool_take(tickets, &ticket, now)) {
    map_put(held, &ticket, pkt->data);
  }
  return VIG_DROP;
}

/* spec
from state import tickets, held
invariant(all(ticket in tickets for ticket in held))
*/
