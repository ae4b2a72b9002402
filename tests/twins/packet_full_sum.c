// Lets through TCP over IPv6 whose checksum is valid, but overlooks the last of an odd number.
// with BUG: refuted
// says: just the valid ones must pass
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.l3_kind != VIG_L3_IPV6 || at.l4_kind != VIG_L4_TCP || at.truncated)
    return VIG_DROP;
  uint16_t length = at.end - at.l4;
  uint32_t pseudo = vig_pseudo_header_ipv6((const vig_ipv6_header *)(pkt->data + at.l3), length);
  if (BUG && length > 1000)
    length -= length % 2;
  return vig_checksum(pkt->data + at.l4, length, pseudo) == 0 ? vig_forward(1) : VIG_DROP;
}

/* spec
assert out.dropped != pkt.ip6.tcp.checksum_ok, "just the valid ones must pass"
*/
