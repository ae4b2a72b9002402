// Start-up stores a value that the invariant forbids.
// with BUG: refuted
// says: after start-up
#include <vigil/nf.h>

NF_STATE(routes, emap, 8, uint8_t, uint16_t);

bool nf_init(vig_time now) {
  uint8_t key = 0;
  uint16_t port = 1 + BUG;
  return emap_put(routes, &key, &port, now);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint16_t port;
  return emap_get(routes, pkt->data, &port) ? vig_forward(port) : VIG_DROP;
}

/* spec
from state import routes
invariant(all(routes[key] < PORTS for key in routes))
*/
