// A drop must not satisfy a claim about what is sent.
// with BUG: refuted
// says: the NF dropped the packet
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return BUG && pkt->len == 9216 ? VIG_DROP : VIG_BROADCAST;
}

/* spec
assert out.pkt.src_mac == pkt.src_mac
*/
