// An IPv4 router with static routes (RFC 1812).
#include "neighbours.h"
#include <vigil/icmp.h>

#define ICMP_BURST 50
enum { NETWORK = 0, HOST = 1, PORT = 3 }; // what is unreachable

typedef struct {
  uint32_t port;
  vig_ipv4_addr next_hop; // 0.0.0.0 on an attached network
} route;

typedef struct {
  uint8_t type, code; // of an ICMP error, or 0 for none
  vig_ipv4_addr from;
} complaint;

NF_CONFIG(CAPACITY, uint32_t, 2097152, 1, VIG_MAX_ROUTES);
NF_CONFIG(ICMP_INTERVAL, vig_time, VIG_SECOND / 1000, 0, 3600 * VIG_SECOND);
NF_STATE(routes, lpm, CAPACITY, route);
NF_LOAD(routes);
NF_OPTIONAL(routes, next_hop);
NF_STATE(interfaces, list, PORTS, interface); // by port; a port past its end has no address
NF_LOAD(interfaces);
NF_STATE(errors_paid, cell, vig_time); // when the errors so far will have had an interval each
NF_COUNTER(vlan_tagged);
NF_COUNTER(other_station);
NF_COUNTER(not_ipv4);
NF_COUNTER(bad_header);
NF_COUNTER(bad_checksum);
NF_COUNTER(truncated);
NF_COUNTER(broadcast);
NF_COUNTER(martian);
NF_COUNTER(bad_options);
NF_COUNTER(not_served);
NF_COUNTER(no_route);
NF_COUNTER(no_such_port);
NF_COUNTER(ttl_expired);
NF_COUNTER(no_neighbour);
NF_COUNTER(icmp_limited);

static bool get_interface(uint32_t port, interface *found) {
  *found = (interface){0};
  if (port >= vector_length(interfaces))
    return false;
  vector_get(interfaces, port, found);
  return true;
}

static bool is_broadcast(const interface *link, vig_ipv4_addr address) {
  return link->length < 31 && address == (link->address | UINT32_MAX >> link->length);
}

static bool is_link_local(vig_ipv4_addr address) { return address >> 16 == 0xa9fe; }

static void complain(const vig_packet *pkt, const vig_headers *at, const interface *in,
                     const complaint *error, vig_time now) {
  vig_time paid;
  cell_get(errors_paid, &paid);
  if (paid > now + (ICMP_BURST - 1) * ICMP_INTERVAL) {
    vig_count(icmp_limited);
    return;
  }
  cell_set(errors_paid, &(vig_time){(paid > now ? paid : now) + ICMP_INTERVAL});
  vig_icmp_error(pkt, at, error->type, error->code, vig_load48(in->mac), error->from);
}

static vig_verdict answer_ping(vig_packet *pkt, const vig_headers *at) {
  interface in;
  const uint8_t *icmp = pkt->data + at->l4;
  if (!get_interface(pkt->port, &in) || at->l4_kind != VIG_L4_ICMP || at->fragment ||
      icmp[0] != VIG_ICMP_ECHO)
    return vig_drop(not_served);
  if (vig_checksum(icmp, at->end - at->l4, 0) != 0)
    return vig_drop(bad_checksum);
  vig_icmp_echo_reply(pkt, at, vig_load48(in.mac));
  return vig_forward(pkt->port);
}

static vig_verdict forward(vig_packet *pkt, const vig_headers *at, const interface *in,
                           complaint *error, vig_time now) {
  vig_ipv4_header *ip = (vig_ipv4_header *)(pkt->data + sizeof(vig_ethernet_header));
  vig_ipv4_addr dst = vig_load32(ip->dst);
  route way;
  interface out;
  bool listed = lpm_lookup(routes, dst, &way), routed = listed && way.port < PORTS;
  bool numbered = get_interface(routed ? way.port : PORTS, &out);
  if (dst == in->address || dst == out.address) {
    if (at->l4_kind == VIG_L4_UDP) // which is how a traceroute ends
      *error = (complaint){VIG_ICMP_UNREACHABLE, PORT, dst};
    return answer_ping(pkt, at);
  }
  if (is_broadcast(in, dst) || is_broadcast(&out, dst))
    return vig_drop(broadcast);
  if (is_link_local(vig_load32(ip->src)) || is_link_local(dst))
    return vig_drop(martian);
  if (!routed) {
    *error = (complaint){VIG_ICMP_UNREACHABLE, NETWORK, in->address};
    return vig_drop(listed ? no_such_port : no_route);
  }
  if (ip->ttl <= 1) {
    *error = (complaint){VIG_ICMP_TIME_EXCEEDED, 0, in->address};
    return vig_drop(ttl_expired);
  }

  vig_ipv4_addr address = way.next_hop ? way.next_hop : dst;
  hop next = hop_at(way.port, address);
  neighbour known;
  vig_store48(known.mac, vig_load48(pkt->data));
  bool needs_arp = !map_get(neighbours, &address, known.mac) && numbered;
  bool waits = needs_arp && !emap_get(learnt, &next, &known);
  if (waits && is_unreachable(next)) {
    *error = (complaint){VIG_ICMP_UNREACHABLE, HOST, in->address};
    return vig_drop(no_neighbour);
  }
  // Asking again at half time keeps an entry that is in use from lapsing.
  bool asks = needs_arp && (waits || known.heard < now - ARP_TIMEOUT / 2) && ask(next, &out, now);
  vig_ipv4_decrement_ttl(ip);
  vig_store48(pkt->data, vig_load48(known.mac));
  if (numbered)
    vig_store48(pkt->data + 6, vig_load48(out.mac));
  if (!waits)
    return vig_forward(way.port);
  hold(pkt, next, asks);
  return VIG_DROP;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  age_neighbours(now);
  vig_headers at;
  vig_parse(pkt, &at);
  interface in;
  bool numbered = get_interface(pkt->port, &in);
  vig_mac_addr to = vig_load48(pkt->data);
  if (at.vlan_tags)
    return vig_drop(vlan_tagged);
  if (numbered && to != vig_load48(in.mac) && !vig_mac_is_group(to))
    return vig_drop(other_station);
  const vig_arp_header *arp = vig_arp_of(pkt, &at);
  if (numbered && arp) {
    receive_arp(pkt->port, &in, arp, now);
    return VIG_DROP;
  }
  if (at.l3_kind != VIG_L3_IPV4)
    return vig_drop(at.ether_type == VIG_ETHER_TYPE_IPV4 ? bad_header : not_ipv4);

  const vig_ipv4_header *ip = (const vig_ipv4_header *)(pkt->data + sizeof(vig_ethernet_header));
  vig_ipv4_addr src = vig_load32(ip->src);
  if (!vig_ipv4_checksum_ok(ip))
    return vig_drop(bad_checksum);
  if (at.truncated)
    return vig_drop(truncated);
  if (vig_mac_is_group(to))
    return vig_drop(broadcast);
  if (!vig_ipv4_is_host(src) || !vig_ipv4_is_host(vig_load32(ip->dst)) || src == in.address ||
      is_broadcast(&in, src) || vig_mac_is_group(vig_load48(pkt->data + 6)))
    return vig_drop(martian);
  if (!vig_ipv4_options_ok(pkt, &at))
    return vig_drop(bad_options);
  complaint error = {0};
  vig_verdict verdict = forward(pkt, &at, &in, &error, now);
  if (error.type && numbered && vig_icmp_may_answer(pkt, &at))
    complain(pkt, &at, &in, &error, now);
  return verdict;
}

void nf_tick(vig_time now) {
  age_neighbours(now);
  for (int turn = 0; turn < RELEASES_PER_TICK; turn++)
    release_one();
}

bool nf_init(vig_time now) {
  interface own;
  for (uint32_t port = 0; port < VIG_MAX_PORTS && get_interface(port, &own); port++)
    if (!vig_ipv4_is_host(own.address) || own.length > 32 || vig_mac_is_group(vig_load48(own.mac)))
      return false;
  return true;
}

void nf_prefetch(const vig_packet *pkt) {
  const vig_ipv4_header *ip = vig_guess_ipv4(pkt);
  if (ip)
    lpm_prefetch(routes, vig_load32(ip->dst));
}
