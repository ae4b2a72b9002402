// A later fragment's payload is rewritten as if it were a UDP port.
// with BUG: refuted
// says: other bytes
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t *ip = pkt->data + 14;
  if (pkt->len < 42 || ip[0] != 0x45 || ip[9] != 17)
    return VIG_BROADCAST;
  if (BUG || ((ip[6] & 31) | ip[7]) == 0)
    ip[22] = 0, ip[23] = 53;
  return VIG_BROADCAST;
}

/* spec
assume(not pkt.vlan and pkt.ip.ihl == 5)
if pkt.udp:
    pkt.udp.dst_port = 53
    return BROADCAST, pkt
if pkt.ip.fragment_offset:
    return BROADCAST, pkt
*/
