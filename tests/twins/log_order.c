// Two records are logged in the wrong order.
// with BUG: refuted
// says: a record with other bytes
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_log(pkt->data + (BUG ? 0 : 6), 6);
  vig_log(pkt->data + (BUG ? 6 : 0), 6);
  return VIG_DROP;
}

/* spec
log(pkt.src_mac.to_bytes(6))
log(pkt.data[:6])
*/
