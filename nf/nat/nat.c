// A NAT for TCP, UDP, ICMP echo and the errors about them (RFC 3022, 4787, 5382 and 5508).
#include "link.h"
#include "mappings.h"

NF_COUNTER(not_ipv4);
NF_COUNTER(vlan_tagged);
NF_COUNTER(other_mac);
NF_COUNTER(malformed);
NF_COUNTER(bad_options);
NF_COUNTER(bad_address);
NF_COUNTER(fragment);
NF_COUNTER(unsupported);
NF_COUNTER(no_gateway);
NF_COUNTER(no_mapping);
NF_COUNTER(ttl_exceeded);
NF_COUNTER(table_full);

// An IP packet whose endpoints are translated: the frame's own, or the one that an error quotes.
typedef struct {
  vig_ipv4_header *ip;
  uint8_t *l4, *end;
  uint8_t protocol;
} datagram;

static uint8_t *port_field(datagram d, bool of_source) {
  return d.l4 + (d.protocol == VIG_L4_ICMP ? 4 : of_source ? 0 : 2);
}

static uint16_t port_of(datagram d, bool of_source) { return vig_load16(port_field(d, of_source)); }

static void set_address(vig_ipv4_header *ip, uint8_t *field, vig_ipv4_addr address) {
  vig_store16(ip->checksum,
              vig_checksum_update32(vig_load16(ip->checksum), vig_load32(field), address));
  vig_store32(field, address);
}

static void set_endpoint(datagram d, bool of_source, vig_ipv4_addr address, uint16_t port) {
  uint8_t *field = of_source ? d.ip->src : d.ip->dst;
  int place = d.protocol == VIG_L4_TCP ? 16 : d.protocol == VIG_L4_UDP ? 6 : 2;
  // A quoted TCP header may stop short of its checksum, and UDP may have none.
  if (place + 2 <= d.end - d.l4 && (d.protocol != VIG_L4_UDP || vig_load16(d.l4 + place))) {
    uint16_t sum = vig_checksum_update16(vig_load16(d.l4 + place), port_of(d, of_source), port);
    if (d.protocol != VIG_L4_ICMP)
      sum = vig_checksum_update32(sum, vig_load32(field), address);
    vig_store16(d.l4 + place, d.protocol == VIG_L4_TCP ? sum : vig_checksum_nonzero(sum));
  }
  vig_store16(port_field(d, of_source), port);
  set_address(d.ip, field, address);
}

static vig_verdict expire(const vig_packet *pkt, const vig_headers *at, vig_time now) {
  send_time_exceeded(pkt, at, now);
  return vig_drop(ttl_exceeded);
}

static vig_verdict send(vig_packet *pkt, vig_ipv4_header *ip, bool inward, vig_mac_addr next_hop) {
  vig_store48(pkt->data, next_hop);
  vig_store48(pkt->data + 6, MAC);
  vig_ipv4_decrement_ttl(ip);
  return vig_forward(inward ? INSIDE : OUTSIDE);
}

// A packet from inside to EXT_IP goes outward and then inward: it is hairpinned.
static vig_verdict translate(vig_packet *pkt, const vig_headers *at, bool outward, bool inward,
                             vig_mac_addr next_hop, vig_time now) {
  datagram d = {(vig_ipv4_header *)(pkt->data + at->l3), pkt->data + at->l4, pkt->data + at->end,
                at->l4_kind};
  endpoint sender = {vig_load32(d.ip->src), port_of(d, true), d.protocol}, owner;
  uint8_t flags = vig_tcp_flags(pkt->data, at);
  uint16_t to_port = port_of(d, false);
  vig_ipv4_addr to = vig_load32(d.ip->dst);
  mapping state;
  if (d.protocol == VIG_L4_ICMP && d.l4[0] != (outward ? VIG_ICMP_ECHO : VIG_ICMP_ECHO_REPLY))
    return vig_drop(unsupported);
  if (inward && !find_owner(to_port, d.protocol, &owner, &state))
    return vig_drop(no_mapping);
  if (d.ip->ttl <= 1)
    return expire(pkt, at, now);

  if (outward) {
    uint16_t peer_port = d.protocol == VIG_L4_ICMP ? 0 : to_port;
    if (!note_outbound(&sender, vig_load48(pkt->data + 6), to, peer_port, flags, now))
      return vig_drop(table_full);
    sender = (endpoint){EXT_IP, external_port(&sender), d.protocol};
    set_endpoint(d, true, sender.src_ip, sender.src_port);
    if (inward)
      tmap_get(mappings, &owner, &state); // it may be the sender's own
  }
  if (inward) {
    uint16_t peer_port = d.protocol == VIG_L4_ICMP ? 0 : sender.src_port;
    note_inbound(&owner, state, sender.src_ip, peer_port, flags, now);
    set_endpoint(d, false, owner.src_ip, owner.src_port);
    next_hop = state.mac;
  }
  return send(pkt, d.ip, inward, next_hop);
}

// The quoted packet went the other way, so its translation is undone. No mapping is refreshed.
static vig_verdict translate_error(vig_packet *pkt, const vig_headers *at, bool outward,
                                   bool inward, vig_mac_addr next_hop) {
  vig_ipv4_header *ip = (vig_ipv4_header *)(pkt->data + at->l3);
  vig_icmp_header *icmp = (vig_icmp_header *)(pkt->data + at->l4);
  datagram d = {(vig_ipv4_header *)(pkt->data + at->quoted_l3), pkt->data + at->quoted_l4,
                pkt->data + at->quoted_end, at->quoted_l4_kind};
  if (d.protocol == VIG_L4_ICMP && d.l4[0] != (outward ? VIG_ICMP_ECHO_REPLY : VIG_ICMP_ECHO))
    return vig_drop(unsupported);
  if (vig_checksum(icmp, at->end - at->l4, 0) || !vig_ipv4_checksum_ok(d.ip))
    return vig_drop(malformed);
  if (vig_load32(d.ip->src) != vig_load32(ip->dst))
    return vig_drop(bad_address);
  endpoint receiver = {vig_load32(d.ip->dst), port_of(d, false), d.protocol}, owner;
  mapping state;
  if (outward && !tmap_has(mappings, &receiver))
    return vig_drop(no_mapping);
  if (inward && !find_owner(port_of(d, true), d.protocol, &owner, &state))
    return vig_drop(no_mapping);
  if (ip->ttl <= 1)
    return vig_drop(ttl_exceeded);

  if (outward) {
    set_endpoint(d, false, EXT_IP, external_port(&receiver));
    set_address(ip, ip->src, EXT_IP);
  }
  if (inward) {
    set_endpoint(d, true, owner.src_ip, owner.src_port);
    set_address(ip, ip->dst, owner.src_ip);
    next_hop = state.mac;
  }
  vig_store16(icmp->checksum, 0);
  vig_store16(icmp->checksum, vig_checksum(icmp, at->end - at->l4, 0));
  return send(pkt, ip, inward, next_hop);
}

static bool is_error(uint8_t type) {
  return type == VIG_ICMP_UNREACHABLE || type == VIG_ICMP_TIME_EXCEEDED ||
         type == VIG_ICMP_PARAMETER_PROBLEM;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  tmap_expire(mappings, now);
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.vlan_tags)
    return vig_drop(vlan_tagged);
  const vig_arp_header *arp = vig_arp_of(pkt, &at);
  if (arp) {
    handle_arp(pkt->port, arp);
    return VIG_DROP;
  }
  if (at.l3_kind != VIG_L3_IPV4)
    return vig_drop(not_ipv4);
  if (INT_IP && vig_load48(pkt->data) != MAC)
    return vig_drop(other_mac);

  const vig_ipv4_header *ip = (const vig_ipv4_header *)(pkt->data + at.l3);
  if (at.truncated || !vig_ipv4_checksum_ok(ip) || vig_mac_is_group(vig_load48(pkt->data + 6)))
    return vig_drop(malformed);
  if (!vig_ipv4_options_ok(pkt, &at))
    return vig_drop(bad_options);
  if (at.fragment)
    return vig_drop(fragment);
  if (!at.l4_kind)
    return vig_drop(unsupported);

  vig_ipv4_addr src = vig_load32(ip->src), dst = vig_load32(ip->dst);
  bool outward = pkt->port == INSIDE, inward = dst == EXT_IP, is_icmp = at.l4_kind == VIG_L4_ICMP;
  if (!vig_ipv4_is_host(src) || !vig_ipv4_is_host(dst) || src == EXT_IP || !(outward || inward))
    return vig_drop(bad_address);
  if (outward && (inward || dst == INT_IP) && is_icmp && pkt->data[at.l4] == VIG_ICMP_ECHO) {
    vig_icmp_echo_reply(pkt, &at, MAC);
    return vig_forward(INSIDE);
  }
  if (!inward && dst == INT_IP)
    return vig_drop(bad_address);

  vig_mac_addr next_hop = vig_load48(pkt->data);
  if (!inward && GATEWAY) {
    cell_get(gateway_mac, &next_hop);
    if (!next_hop)
      return vig_drop(no_gateway);
  }
  if (at.quoted_l4_kind && is_error(pkt->data[at.l4]))
    return translate_error(pkt, &at, outward, inward, next_hop);
  return translate(pkt, &at, outward, inward, next_hop, now);
}

void nf_tick(vig_time now) { ask_for_gateway(now); }

bool nf_init(vig_time now) { return FIRST_PORT <= LAST_PORT && !vig_mac_is_group(MAC); }

void nf_prefetch(const vig_packet *pkt) {
  const vig_ipv4_header *ip = vig_guess_ipv4(pkt);
  if (!ip)
    return;
  const uint8_t *ports = (const uint8_t *)(ip + 1);
  endpoint sender = {vig_load32(ip->src), vig_load16(ports), ip->next_proto_id};
  if (pkt->port == INSIDE)
    tmap_prefetch(mappings, &sender, true);
  else
    tmap_prefetch_at(mappings, (uint32_t)(vig_load16(ports + 2) - FIRST_PORT), true);
}
