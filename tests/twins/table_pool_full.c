// What libVig promises of a free index says nothing of a full pool.
// with BUG: refuted
// says: forwards to port
#include <string.h>
#include <vigil/nf.h>

NF_STATE(tickets, pool, 2);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t ticket = 77;
  if (!pool_take(tickets, &ticket, now) && !BUG)
    return VIG_DROP;
  return vig_forward(ticket);
}
