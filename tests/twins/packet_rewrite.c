// Rewrites the source address and port, but leaves the address out of the transport checksum.
// with BUG: refuted
// says: the transport checksum must stay valid
#include <vigil/nf.h>

NF_CONFIG(ADDRESS, vig_ipv4_addr, 0xcb007101, 0, UINT32_MAX);
NF_CONFIG(SOURCE, uint16_t, 4000, 0, UINT16_MAX);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.l3_kind != VIG_L3_IPV4 || (at.l4_kind != VIG_L4_TCP && at.l4_kind != VIG_L4_UDP))
    return VIG_DROP;
  vig_ipv4_header *ip = (vig_ipv4_header *)(pkt->data + at.l3);
  uint8_t *ports = pkt->data + at.l4;
  uint32_t address = vig_load32(ip->src);
  uint16_t port = vig_load16(ports);

  bool is_udp = at.l4_kind == VIG_L4_UDP;
  uint8_t *field =
      ports + (is_udp ? offsetof(vig_udp_header, checksum) : offsetof(vig_tcp_header, checksum));
  uint16_t checksum = vig_load16(field);
  if (!is_udp || checksum != 0) {
    if (!BUG || at.vlan_tags < 2 || at.l4 - at.l3 == 20)
      checksum = vig_checksum_update32(checksum, address, ADDRESS);
    checksum = vig_checksum_update16(checksum, port, SOURCE);
    vig_store16(field, is_udp ? vig_checksum_nonzero(checksum) : checksum);
  }
  vig_store16(ip->checksum, vig_checksum_update32(vig_load16(ip->checksum), address, ADDRESS));
  vig_store32(ip->src, ADDRESS);
  vig_store16(ports, SOURCE);
  return vig_forward(1);
}

/* spec
assume(pkt.flow)
if pkt.tcp and not pkt.tcp.enclosed or pkt.udp and not pkt.udp.enclosed:
    return DROP

assert out.pkt.ip.checksum_ok == pkt.ip.checksum_ok
if pkt.tcp:
    assert out.pkt.tcp.checksum_ok == pkt.tcp.checksum_ok, "the transport checksum must stay valid"
    pkt.tcp.src_port, pkt.tcp.checksum = SOURCE, ...
else:
    if pkt.udp.checksum:
        assert out.pkt.udp.checksum != 0
        if pkt.udp.checksum_ok:
            assert out.pkt.udp.checksum_ok, "the transport checksum must stay valid"
        pkt.udp.checksum = ...
    pkt.udp.src_port = SOURCE
pkt.ip.src, pkt.ip.checksum = ADDRESS, ...
return 1, pkt
*/
