// A trailer's field is written in the wrong byte order.
// with BUG: refuted
// says: other bytes
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t *end = pkt->data + pkt->len;
  end[-2 + BUG] = 0;
  end[-1 - BUG] = pkt->port;
  return VIG_BROADCAST;
}

/* spec
Origin = trailer(kind=4, hops=12, port=16)
Origin(pkt).port = port
return BROADCAST, pkt
*/
