// IPv4 options move the TCP flags.
// with BUG: refuted
// says: a SYN is dropped
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->len < 54)
    return VIG_DROP;
  unsigned flags = 14 + (BUG ? 20 : (pkt->data[14] & 15) * 4) + 13;
  return flags >= pkt->len || pkt->data[flags] & 2 ? VIG_DROP : VIG_BROADCAST;
}

/* spec
if pkt.tcp and not pkt.vlan:
    assert out.dropped == (SYN in pkt.tcp.flags), "a SYN is dropped"
*/
