// A stripped frame is too short to send.
// with BUG: refuted
// says: a frame must have 14 to 9216 bytes
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->len >= 18 - BUG)
    vig_emit(0, pkt->data + 4, pkt->len - 4);
  return VIG_DROP;
}
