// Freeing a field must not free the rest of its byte.
// with BUG: refuted
// says: from byte 14
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->len >= 34)
    pkt->data[14] ^= BUG ? 0x11 : 0x10;
  return VIG_BROADCAST;
}

/* spec
if pkt.ether_type == ETHER_TYPE_IPV4:
    pkt.ip.version = ...
    return ..., pkt
*/
