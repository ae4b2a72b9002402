// SYNFlood, UDPFlood and ICMPFlood. Each holds one kind of packet to a rate for each destination,
// since a flood's sources may be forged.
#ifndef SBLOCKS_FLOODS_H
#define SBLOCKS_FLOODS_H

#include "rates.h"

static inline unsigned syn_flood(passage *it, const vig_emap *hosts, rate limit) {
  return hold_to_rate(it, opens_tcp(it), SYN_FLOOD, hosts, it->traffic.dst, limit);
}

// These two go by the IP header's protocol, so that IPv4's fragments count.
static inline unsigned udp_flood(passage *it, const vig_emap *hosts, rate limit) {
  return hold_to_rate(it, it->traffic.protocol == VIG_PROTOCOL_UDP, UDP_FLOOD, hosts,
                      it->traffic.dst, limit);
}

static inline unsigned icmp_flood(passage *it, const vig_emap *hosts, rate limit) {
  uint8_t icmp = it->traffic.version == 6 ? VIG_PROTOCOL_ICMPV6 : VIG_PROTOCOL_ICMP;
  return hold_to_rate(it, it->traffic.protocol == icmp, ICMP_FLOOD, hosts, it->traffic.dst, limit);
}

#endif
