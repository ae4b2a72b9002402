// A Maglev load balancer (Eisenbud et al., NSDI 2016) that sits in the wire between clients and
// backends. A packet for the VIP gets a backend's MAC address, and other traffic just crosses.
#include "backends.h"
#include <vigil/icmp.h>

enum { INSIDE, OUTSIDE };

typedef struct {
  vig_ipv4_addr source;
  uint16_t id, protocol;
} datagram_id;

NF_CONFIG(VIP, vig_ipv4_addr, 0xcb007101, 0x01000000, 0xdfffffff);
NF_CONFIG(HEARTBEAT_IP, vig_ipv4_addr, 0xcb007102, 0x01000000, 0xdfffffff);
NF_CONFIG(HEARTBEAT_PORT, uint16_t, 7470, 1, 65535);
NF_CONFIG(MAC, vig_mac_addr, 0x020000004c42, 1, VIG_MAC_BROADCAST);
NF_CONFIG(CAPACITY, uint32_t, 65536, 0, 16777216);
NF_CONFIG(FLOW_TIMEOUT, vig_time, 900 * VIG_SECOND, 1, 1000000 * VIG_SECOND);
NF_CONFIG(FRAGMENT_CAPACITY, uint32_t, 65536, 0, 16777216);
NF_CONFIG(FRAGMENT_TIMEOUT, vig_time, 2 * VIG_SECOND, 1, 1000000 * VIG_SECOND);

NF_STATE(flows, emap, CAPACITY, flow_id, vig_mac_addr);
NF_STATE(datagrams, emap, FRAGMENT_CAPACITY, datagram_id, vig_mac_addr); // by first fragments

NF_COUNTER(heartbeats);
NF_COUNTER(arp_answered);
NF_COUNTER(flows_full);
NF_COUNTER(datagrams_full);
NF_COUNTER(no_backend);
NF_COUNTER(stray_fragment);
NF_COUNTER(unsupported);
NF_COUNTER(truncated);
NF_COUNTER(tagged);
NF_COUNTER(bad_heartbeat);
NF_COUNTER(unused_port);

static bool has_ports(uint8_t kind) { return kind == VIG_L4_TCP || kind == VIG_L4_UDP; }

// The flow's own backend while that is alive, and else a new one. 0 if there is none.
static vig_mac_addr backend_of(const flow_id *flow) {
  vig_mac_addr backend;
  return emap_get(flows, flow, &backend) && emap_has(backends, &backend) ? backend : choose(flow);
}

static vig_verdict balance(vig_packet *pkt, const vig_headers *at, vig_time now) {
  const vig_ipv4_header *ip = (const vig_ipv4_header *)(pkt->data + at->l3);
  const vig_ipv4_header *quoted = (const vig_ipv4_header *)(pkt->data + at->quoted_l3);
  datagram_id datagram = {vig_load32(ip->src), vig_load16(ip->id), ip->next_proto_id};
  vig_mac_addr backend;
  emap_expire(flows, now - FLOW_TIMEOUT);
  if (at->fragment != VIG_FRAGMENT_NONE)
    emap_expire(datagrams, now - FRAGMENT_TIMEOUT);

  if (has_ports(at->l4_kind)) {
    const uint8_t *ports = pkt->data + at->l4;
    flow_id flow = {datagram.source, vig_load16(ports), vig_load16(ports + 2), ip->next_proto_id};
    backend = backend_of(&flow);
    if (backend && !emap_put(flows, &flow, &backend, now))
      vig_count(flows_full);
  } else if (has_ports(at->quoted_l4_kind) && vig_load32(quoted->src) == VIP) {
    // An ICMP error about a reply. Anyone can send one, so it keeps no flow alive.
    const uint8_t *ports = pkt->data + at->quoted_l4;
    backend = backend_of(&(flow_id){vig_load32(quoted->dst), vig_load16(ports + 2),
                                    vig_load16(ports), quoted->next_proto_id});
  } else if (at->l4_kind == VIG_L4_ICMP && pkt->data[at->l4] == VIG_ICMP_ECHO) {
    backend = choose(&(flow_id){datagram.source, 0, 0, VIG_PROTOCOL_ICMP});
  } else if (at->fragment != VIG_FRAGMENT_LATER) {
    return vig_drop(unsupported);
  } else if (!emap_get(datagrams, &datagram, &backend) || !emap_has(backends, &backend)) {
    return vig_drop(stray_fragment);
  }

  if (!backend)
    return vig_drop(no_backend);
  if (at->fragment == VIG_FRAGMENT_FIRST && !emap_put(datagrams, &datagram, &backend, now))
    vig_count(datagrams_full);
  vig_store48(pkt->data, backend);
  return vig_forward(INSIDE);
}

static vig_verdict take_heartbeat(const vig_packet *pkt, const vig_headers *at, vig_time now) {
  vig_mac_addr sender = vig_load48(pkt->data + 6);
  if (pkt->port != INSIDE || at->l4_kind != VIG_L4_UDP || at->fragment != VIG_FRAGMENT_NONE ||
      vig_load16(pkt->data + at->l4 + 2) != HEARTBEAT_PORT || !sender || vig_mac_is_group(sender))
    return vig_drop(bad_heartbeat);
  hear(sender, now);
  return vig_drop(heartbeats);
}

bool nf_init(vig_time now) { return !vig_mac_is_group(MAC); }

void nf_tick(vig_time now) { update_ring(now); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  emap_expire(backends, now - BACKEND_TIMEOUT);
  if (pkt->port > OUTSIDE)
    return vig_drop(unused_port);
  vig_headers at;
  vig_parse(pkt, &at);

  const vig_arp_header *arp = vig_arp_of(pkt, &at);
  if (arp && !at.vlan_tags && vig_load16(arp->operation) == VIG_ARP_REQUEST &&
      vig_load32(arp->target_ip) == (pkt->port == INSIDE ? HEARTBEAT_IP : VIP)) {
    vig_arp_reply(pkt->port, arp, MAC);
    return vig_drop(arp_answered);
  }

  if (at.l3_kind == VIG_L3_IPV4) {
    vig_ipv4_addr to = vig_load32(((const vig_ipv4_header *)(pkt->data + at.l3))->dst);
    bool for_service = pkt->port == OUTSIDE && to == VIP;
    if (for_service || to == HEARTBEAT_IP) {
      if (at.vlan_tags)
        return vig_drop(tagged);
      if (at.truncated)
        return vig_drop(truncated);
      return for_service ? balance(pkt, &at, now) : take_heartbeat(pkt, &at, now);
    }
  }
  return vig_forward(pkt->port == INSIDE ? OUTSIDE : INSIDE);
}

void nf_prefetch(const vig_packet *pkt) {
  const vig_ipv4_header *ip = vig_guess_ipv4(pkt);
  if (!ip || pkt->port != OUTSIDE)
    return;
  const uint8_t *ports = (const uint8_t *)(ip + 1);
  flow_id flow = {vig_load32(ip->src), vig_load16(ports), vig_load16(ports + 2), ip->next_proto_id};
  emap_prefetch(flows, &flow, true);
}
