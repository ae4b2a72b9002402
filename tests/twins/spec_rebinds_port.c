// A branch that does not assign `port` keeps the input's.
// with BUG: refuted
// says: verdict
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return vig_forward(pkt->len > 100 || BUG ? 0 : pkt->port);
}

/* spec
if pkt.len > 100:
    port = 0
return port, pkt
*/
