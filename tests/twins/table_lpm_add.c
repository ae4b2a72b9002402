// A route is added one bit too long.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(routes, lpm, CAPACITY, uint16_t, 0, PORTS - 1);

void nf_control(const vig_message *msg, vig_time now) {
  if (msg->len == 1)
    lpm_add(routes, (uint32_t)msg->data[0] << 24, 8 + BUG, &(uint16_t){1});
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
from state import routes

def nf_control(msg):
    if len(msg) == 1:
        routes.add(msg[0] << 24, 8, 1)
*/
