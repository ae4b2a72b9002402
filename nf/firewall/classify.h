// Reads what a packet is: its addresses and ports, and whether it only keeps the link working.
#ifndef FIREWALL_CLASSIFY_H
#define FIREWALL_CLASSIFY_H

#include <vigil/nf.h>
#include <vigil/traffic.h>

enum { ECHO_REPLY = 0, ECHO_REQUEST = 8, ECHO6_REQUEST = 128, ECHO6_REPLY = 129 };
enum { MLD_QUERY = 130, MLD_DONE = 132, MLD2_REPORT = 143 };
enum { ROUTER_SOLICITATION = 133, REDIRECT = 137 };
enum { HOP_BY_HOP = 0, SHORTEST_EXTENSION = 8 };

// A packet, or the one that an ICMP error quotes.
typedef struct {
  vig_traffic is;
  enum { NO_ECHO, REQUEST, REPLY } echo;
  uint16_t echo_id;
} summary;

static inline summary summarise(uint8_t version, const void *network, uint8_t l4_kind,
                                const void *transport, bool inbound) {
  summary it = {.is = {.version = version, .inbound = inbound, .known = VIG_KNOWN_PROTOCOL}};
  if (version == 4) {
    const vig_ipv4_header *ip = network;
    it.is.src = vig_load32(ip->src);
    it.is.dst = vig_load32(ip->dst);
    it.is.protocol = ip->next_proto_id;
  } else {
    const vig_ipv6_header *ip = network;
    it.is.src = vig_load128(ip->src);
    it.is.dst = vig_load128(ip->dst);
    it.is.protocol = ip->next_proto_id;
    if (vig_ipv6_is_extension(ip->next_proto_id))
      it.is.known = VIG_KNOWN_ADDRESSES;
  }
  if (l4_kind == VIG_L4_TCP || l4_kind == VIG_L4_UDP) {
    const vig_udp_header *ports = transport;
    it.is.src_port = vig_load16(ports->src_port);
    it.is.dst_port = vig_load16(ports->dst_port);
    it.is.known = VIG_KNOWN_PORTS;
  } else if (l4_kind != VIG_L4_NONE) {
    const vig_icmp_header *icmp = transport;
    it.echo_id = vig_load16(icmp->id);
    if (icmp->type == (version == 4 ? ECHO_REQUEST : ECHO6_REQUEST))
      it.echo = REQUEST;
    else if (icmp->type == (version == 4 ? ECHO_REPLY : ECHO6_REPLY))
      it.echo = REPLY;
  }
  return it;
}

// IPv6 neighbour discovery, and the listener messages by which switches deliver its multicasts.
static inline bool keeps_link_working(const uint8_t *frame, const vig_headers *at) {
  const vig_ipv6_header *ip = (const void *)(frame + at->l3);
  const uint8_t *next = frame + at->l4;
  if (at->l4_kind == VIG_L4_ICMPV6)
    return ip->hop_limit == 255 && next[0] >= ROUTER_SOLICITATION && next[0] <= REDIRECT;
  if (ip->next_proto_id != HOP_BY_HOP || ip->hop_limit != 1 || ip->dst[0] != 0xff ||
      at->end - at->l4 <= SHORTEST_EXTENSION || next[0] != VIG_PROTOCOL_ICMPV6 || next[1] != 0)
    return false;
  uint8_t type = next[SHORTEST_EXTENSION];
  return (type >= MLD_QUERY && type <= MLD_DONE) || type == MLD2_REPORT;
}

#endif
