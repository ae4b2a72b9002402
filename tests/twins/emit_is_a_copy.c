// A frame is mirrored after its rewrite, and not before.
// with BUG: refuted
// says: other bytes
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG)
    pkt->data[0] = 2;
  vig_emit(1, pkt->data, pkt->len);
  pkt->data[0] = 2;
  return vig_forward(0);
}

/* spec
COMPLETE = True
emit(1, pkt)
pkt.data[0] = 2
return 0, pkt
*/
