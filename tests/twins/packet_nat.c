// A NAT for TCP, UDP, echoes and ICMP errors, which forgets the checksum of a quoted header.
// with BUG: refuted
// says: the quoted header's checksum must be as good as it was
#include <vigil/nf.h>

typedef struct {
  uint32_t address;
  uint16_t port, protocol;
} endpoint;

NF_CONFIG(EXT_IP, vig_ipv4_addr, 0xcb007101, 0, UINT32_MAX);
NF_STATE(outside, map, 1024, endpoint, uint16_t);
NF_STATE(inside, map, 1024, endpoint, endpoint);

static void set_address(vig_ipv4_header *ip, uint8_t *field, uint32_t address) {
  vig_store16(ip->checksum,
              vig_checksum_update32(vig_load16(ip->checksum), vig_load32(field), address));
  vig_store32(field, address);
}

static void set_port(uint8_t *l4, uint8_t kind, uint8_t *field, endpoint from, endpoint to) {
  uint8_t *sum = l4 + (kind == VIG_L4_TCP ? 16 : kind == VIG_L4_UDP ? 6 : 2);
  uint16_t checksum = vig_load16(sum);
  if (kind != VIG_L4_UDP || checksum != 0) {
    if (kind != VIG_L4_ICMP)
      checksum = vig_checksum_update32(checksum, from.address, to.address);
    vig_store16(sum, vig_checksum_nonzero(vig_checksum_update16(checksum, from.port, to.port)));
  }
  vig_store16(field, to.port);
}

static vig_verdict translate_error(vig_packet *pkt, const vig_headers *at) {
  if (pkt->port == 0 || (at->quoted_l4_kind != VIG_L4_TCP && at->quoted_l4_kind != VIG_L4_UDP))
    return VIG_DROP;
  vig_ipv4_header *ip = (vig_ipv4_header *)(pkt->data + at->l3);
  vig_icmp_header *icmp = (vig_icmp_header *)(pkt->data + at->l4);
  vig_ipv4_header *quoted = (vig_ipv4_header *)(pkt->data + at->quoted_l3);
  uint8_t *port = pkt->data + at->quoted_l4;
  endpoint from = {vig_load32(quoted->src), vig_load16(port), at->quoted_l4_kind}, to;
  if (!map_get(inside, &from, &to))
    return VIG_DROP;
  set_address(ip, ip->dst, to.address);
  if (BUG)
    vig_store32(quoted->src, to.address);
  else
    set_address(quoted, quoted->src, to.address);
  vig_store16(icmp->checksum,
              vig_checksum_update16(vig_load16(icmp->checksum), from.port, to.port));
  vig_store16(port, to.port);
  return vig_forward(0);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.l3_kind != VIG_L3_IPV4 || !at.l4_kind)
    return VIG_DROP;
  if (at.quoted_l3)
    return translate_error(pkt, &at);
  vig_ipv4_header *ip = (vig_ipv4_header *)(pkt->data + at.l3);
  uint8_t *l4 = pkt->data + at.l4;
  bool outbound = pkt->port == 0;
  uint8_t *address = outbound ? ip->src : ip->dst;
  uint8_t *port = l4 + (at.l4_kind == VIG_L4_ICMP ? 4 : outbound ? 0 : 2);
  endpoint from = {vig_load32(address), vig_load16(port), at.l4_kind}, to = {EXT_IP, 0, 0};
  if (outbound ? !map_get(outside, &from, &to.port) : !map_get(inside, &from, &to))
    return VIG_DROP;
  set_address(ip, address, to.address);
  set_port(l4, at.l4_kind, port, from, to);
  return vig_forward(outbound);
}

/* spec
from state import inside, outside

COMPLETE = True


def translate(kind, header, sent):
    if port == 0:
        key = pkt.ip.src, header.id if kind == 1 else header.src_port, kind
        if key not in outside:
            return False
        pkt.ip.src, number = EXT_IP, outside[key]
    else:
        key = pkt.ip.dst, header.id if kind == 1 else header.dst_port, kind
        if key not in inside:
            return False
        pkt.ip.dst, number = inside[key].address, inside[key].port
    if kind == 1:
        header.id = number
    elif port == 0:
        header.src_port = number
    else:
        header.dst_port = number
    if kind != 17 or header.checksum:
        header.checksum = ...
        assert header.checksum != 0
        if sent.checksum_ok:
            assert header.checksum_ok
    return True


given = pkt.copy()
if not pkt.ip:
    return DROP
if pkt.tcp and pkt.tcp.enclosed:
    if not translate(6, pkt.tcp, given.tcp):
        return DROP
elif pkt.udp and pkt.udp.enclosed:
    if not translate(17, pkt.udp, given.udp):
        return DROP
elif pkt.icmp.quoted:
    quoted = pkt.icmp.quoted
    if port == 0 or not (quoted.tcp and quoted.tcp.enclosed or quoted.udp and quoted.udp.enclosed):
        return DROP
    key = quoted.src, quoted.payload[0:2], quoted.next_proto_id
    if key not in inside:
        return DROP
    pkt.ip.dst = quoted.src = inside[key].address
    quoted.payload[0:2] = inside[key].port
    quoted.checksum = pkt.icmp.checksum = ...
    same = out.pkt.icmp.quoted.checksum_residue == given.icmp.quoted.checksum_residue
    assert same, "the quoted header's checksum must be as good as it was"
    assert out.pkt.icmp.checksum_residue == given.icmp.checksum_residue
elif not (pkt.icmp and pkt.icmp.enclosed and translate(1, pkt.icmp, given.icmp)):
    return DROP
pkt.ip.checksum = ...
assert out.pkt.ip.checksum_ok == given.ip.checksum_ok
return 1 if port == 0 else 0, pkt
*/
