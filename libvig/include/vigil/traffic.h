// Reads a frame as a list of rules sees it.
#ifndef VIGIL_TRAFFIC_H
#define VIGIL_TRAFFIC_H

#include <vigil/parse.h>
#include <vigil/rules.h>

// Any protocol may lie behind these (RFC 7045). ESP is not among them: what it carries is
// sealed.
static inline bool vig_ipv6_is_extension(uint8_t next) {
  return next == 0 || next == 43 || next == 44 || next == 51 || next == 60 || next == 135 ||
         next == 139 || next == 140 || next == 253 || next == 254;
}

// As outbound traffic, whose protocol is the one that its IP header names.
static inline vig_traffic vig_traffic_of(const vig_packet *pkt) {
  vig_headers at;
  vig_parse(pkt, &at);
  vig_traffic it = {.known = VIG_KNOWN_PROTOCOL};
  if (at.l3_kind == VIG_L3_IPV4) {
    const vig_ipv4_header *ip = (const void *)(pkt->data + at.l3);
    it.version = 4;
    it.src = vig_load32(ip->src);
    it.dst = vig_load32(ip->dst);
    it.protocol = ip->next_proto_id;
  } else if (at.l3_kind == VIG_L3_IPV6) {
    const vig_ipv6_header *ip = (const void *)(pkt->data + at.l3);
    it.version = 6;
    it.src = vig_load128(ip->src);
    it.dst = vig_load128(ip->dst);
    it.protocol = ip->next_proto_id;
  } else {
    it.known = VIG_KNOWN_NOTHING;
  }
  if (at.l4_kind == VIG_L4_TCP || at.l4_kind == VIG_L4_UDP) {
    const vig_udp_header *ports = (const void *)(pkt->data + at.l4);
    it.src_port = vig_load16(ports->src_port);
    it.dst_port = vig_load16(ports->dst_port);
    it.known = VIG_KNOWN_PORTS;
  }
  return it;
}

#endif
