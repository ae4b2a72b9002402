// Computes a UDP checksum afresh, but over the frame's padding too.
// with BUG: refuted
// says: the checksum must be valid
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.l3_kind != VIG_L3_IPV4 || at.l4_kind != VIG_L4_UDP || at.fragment)
    return VIG_DROP;
  vig_udp_header *udp = (vig_udp_header *)(pkt->data + at.l4);
  uint16_t length = vig_load16(udp->length);
  if (length > at.end - at.l4)
    return VIG_DROP;
  uint32_t pseudo = vig_pseudo_header_ipv4((const vig_ipv4_header *)(pkt->data + at.l3), length);
  vig_store16(udp->checksum, 0);
  uint16_t checksum = vig_checksum(pkt->data + at.l4, BUG ? pkt->len - at.l4 : length, pseudo);
  vig_store16(udp->checksum, vig_checksum_nonzero(checksum));
  return vig_forward(1);
}

/* spec
if not out.dropped:
    assert out.pkt.udp.checksum_ok and out.pkt.udp.checksum, "the checksum must be valid"
*/
