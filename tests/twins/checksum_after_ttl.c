// An incremental update loses its carry.
// with BUG: refuted
// says: valid stays valid
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t *ip = pkt->data + 14;
  if (pkt->len < 34 || ip[8] <= 1)
    return VIG_DROP;
  ip[8]--;
  uint32_t sum = (ip[10] << 8 | ip[11]) + 0x100;
  if (!BUG)
    sum += sum >> 16;
  ip[10] = sum >> 8;
  ip[11] = sum;
  return vig_forward(1);
}

/* spec
if pkt.ether_type == ETHER_TYPE_IPV4 and pkt.ip.ttl > 1:
    if pkt.ip.checksum_ok:
        assert out.pkt.ip.checksum_ok, "valid stays valid"
    pkt.ip.ttl -= 1
    pkt.ip.checksum = ...
    return 1, pkt
*/
