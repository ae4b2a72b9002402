// An address is looked up in the wrong byte order.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(routes, lpm, CAPACITY, uint16_t, 0, PORTS - 1);
NF_LOAD(routes);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t address;
  uint16_t port;
  memcpy(&address, pkt->data, 4);
  return lpm_lookup(routes, BUG ? address : __builtin_bswap32(address), &port) ? vig_forward(port)
                                                                               : VIG_DROP;
}

/* spec
from state import routes
COMPLETE = True
if pkt.data[0:4] not in routes:
    return DROP
return routes[pkt.data[0:4]], pkt
*/
