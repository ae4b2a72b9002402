// A route that changes no lookup still uses up room.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(routes, lpm, CAPACITY, uint16_t, 0, PORTS - 1);

void nf_tick(vig_time now) {
  for (int again = 0; again <= BUG; again++)
    lpm_add(routes, 0, 0, &(uint16_t){1});
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
from state import routes

def nf_tick():
    routes.add(0, 0, 1)
*/
