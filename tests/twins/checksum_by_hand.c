// A header's checksum is recomputed, but its carries are added only once.
// with BUG: refuted
// says: a valid checksum
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t *ip = pkt->data + 14;
  if (pkt->len < 34 || pkt->data[12] != 8 || pkt->data[13] != 0 || ip[0] != 0x45)
    return VIG_DROP;
  ip[10] = ip[11] = 0;
  uint32_t sum = 0;
  for (int at = 0; at < 20; at += 2)
    sum += ip[at] << 8 | ip[at + 1];
  while (sum >> 16) {
    sum = (sum & 0xffff) + (sum >> 16);
    if (BUG)
      break;
  }
  ip[10] = ~sum >> 8;
  ip[11] = ~sum;
  return vig_forward(1);
}

/* spec
if pkt.ip and not out.dropped:
    assert out.pkt.ip.checksum_ok, "a valid checksum"
*/
