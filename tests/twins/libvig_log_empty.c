// An empty payload is logged.
// with BUG: refuted
// says: a record must have 1 to 9216 bytes
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG || pkt->len > 14)
    vig_log(pkt->data + 14, pkt->len - 14);
  return VIG_DROP;
}
