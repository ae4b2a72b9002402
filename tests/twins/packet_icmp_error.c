// Rewrites the packet that an ICMP error quotes, but leaves its port out of the error's checksum.
// with BUG: refuted
// says: the error's checksum must stay valid
#include <vigil/nf.h>

NF_CONFIG(ADDRESS, vig_ipv4_addr, 0x0a000001, 0, UINT32_MAX);
NF_CONFIG(SOURCE, uint16_t, 4000, 0, UINT16_MAX);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.l4_kind != VIG_L4_ICMP || at.quoted_l4_kind != VIG_L4_TCP)
    return VIG_DROP;
  vig_icmp_header *icmp = (vig_icmp_header *)(pkt->data + at.l4);
  vig_ipv4_header *quoted = (vig_ipv4_header *)(pkt->data + at.quoted_l3);
  uint8_t *ports = pkt->data + at.quoted_l4;

  // These two changes cancel in the error's sum.
  uint32_t address = vig_load32(quoted->src);
  vig_store16(quoted->checksum,
              vig_checksum_update32(vig_load16(quoted->checksum), address, ADDRESS));
  vig_store32(quoted->src, ADDRESS);

  uint16_t checksum = vig_checksum_update16(vig_load16(icmp->checksum), vig_load16(ports), SOURCE);
  if (!BUG)
    vig_store16(icmp->checksum, checksum);
  vig_store16(ports, SOURCE);
  return vig_forward(0);
}

/* spec
assume(pkt.icmp.quoted.tcp.enclosed)
quoted = out.pkt.icmp.quoted
assert (quoted.src, quoted.tcp.src_port) == (ADDRESS, SOURCE)
assert quoted.checksum_residue == pkt.icmp.quoted.checksum_residue
if pkt.icmp.checksum_ok:
    assert out.pkt.icmp.checksum_ok, "the error's checksum must stay valid"
*/
