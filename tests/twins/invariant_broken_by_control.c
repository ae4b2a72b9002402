// A controller stores a port that packets then trust.
// with BUG: refuted
// says: after this step
#include <vigil/nf.h>

NF_STATE(routes, emap, 8, uint8_t, uint8_t);

void nf_control(const vig_message *msg, vig_time now) {
  if (msg->len == 2 && msg->data[1] < PORTS + BUG)
    emap_put(routes, msg->data, msg->data + 1, now);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t port;
  return emap_get(routes, pkt->data, &port) ? vig_forward(port) : VIG_DROP;
}

/* spec
from state import routes
invariant(all(p < PORTS for p in routes.values()))
*/
