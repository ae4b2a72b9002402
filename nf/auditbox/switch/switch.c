// The fabric's honest switch. The node whose ID is n hangs on port n - 1.
#include <vigil/nf.h>

NF_CONFIG(FLOW_MODE, bool, false, false, true);
NF_COUNTER(no_such_node);

enum { DST_OFFSET = 8 }; // in the trailer

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  size_t trailer = FLOW_MODE ? 42 : 34;
  if (pkt->len >= VIG_MIN_FRAME + trailer) {
    uint16_t node = vig_load16(pkt->data + pkt->len - trailer + DST_OFFSET);
    if (node >= 1 && node <= PORTS)
      return vig_forward(node - 1);
  }
  return vig_drop(no_such_node);
}
