// The default route covers only half of the addresses.
// with BUG: refuted
// says: the invariant fails after start-up
#include <string.h>
#include <vigil/nf.h>

NF_STATE(routes, lpm, 4, uint16_t, 0, PORTS - 1);

bool nf_init(vig_time now) { return lpm_add(routes, 0, BUG, &(uint16_t){1}); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint16_t port;
  lpm_lookup(routes, 0xc0000201, &port);
  return vig_forward(port);
}

/* spec
from state import routes
invariant(0xC0000201 in routes)
*/
