// The UDP datagrams between the nodes. docs/splitbox/format.md describes them.
#ifndef SPLITBOX_MESSAGES_H
#define SPLITBOX_MESSAGES_H

#include "block.h"

#include <string.h>
#include <vigil/arp.h>

enum { VERSION = 1, MOST_PROCESSORS = 8, TTL = 64 };
enum { DATA = 1, PROBE, SHARE };

typedef struct VIG_WIRE {
  uint8_t mac[6], address[4]; // the first is that of the next hop towards it
} peer;

typedef struct VIG_WIRE {
  uint8_t version, kind;
  uint8_t party; // the processor that it is for or from, counted from 1; or else 0
  uint8_t dummy; // its share of whether the packet is one; in data, how many processors there are
  uint8_t blind[4], sequence[8];
} label;

typedef struct VIG_WIRE {
  vig_ethernet_header ethernet;
  vig_ipv4_header ip;
  vig_udp_header udp;
  label label;
} envelope;

typedef struct VIG_WIRE {
  envelope head;
  uint8_t blinded[sizeof(block)];
} probe;

typedef struct VIG_WIRE {
  envelope head;
  uint8_t value[sizeof(block)], projection[sizeof(block)];
} share;

_Static_assert(sizeof(envelope) == 58 && sizeof(probe) == 74 && sizeof(share) == 90, "no padding");

NF_CONFIG(MAC, vig_mac_addr, 0x020000000001, 0, VIG_MAC_BROADCAST);
NF_CONFIG(ADDRESS, vig_ipv4_addr, 0xc0000201, 0, UINT32_MAX);
NF_CONFIG(UDP_PORT, uint16_t, 7355, 1, UINT16_MAX);
NF_STATE(peers, list, 1 + MOST_PROCESSORS, peer);
NF_LOAD(peers);
NF_COUNTER(foreign);

// Fills in all but the label, for a frame of so many bytes. The peer must be there.
static inline void address_to(envelope *it, uint32_t number, size_t length) {
  peer to;
  vector_get(peers, number, &to);
  memcpy(it->ethernet.dst_mac, to.mac, sizeof to.mac);
  vig_store48(it->ethernet.src_mac, MAC);
  vig_store16(it->ethernet.ether_type, VIG_ETHER_TYPE_IPV4);
  it->ip = (vig_ipv4_header){.version_ihl = 0x45, .ttl = TTL, .next_proto_id = VIG_PROTOCOL_UDP};
  vig_store16(it->ip.total_length, length - offsetof(envelope, ip));
  vig_store16(it->ip.fragment, VIG_IPV4_DONT_FRAGMENT);
  vig_store32(it->ip.src, ADDRESS);
  memcpy(it->ip.dst, to.address, sizeof to.address);
  vig_store16(it->ip.checksum, vig_checksum(&it->ip, sizeof it->ip, 0));
  vig_store16(it->udp.src_port, UDP_PORT);
  vig_store16(it->udp.dst_port, UDP_PORT);
  vig_store16(it->udp.length, length - offsetof(envelope, udp));
  vig_store16(it->udp.checksum, 0);
}

// The frame's label, if it is a whole datagram for this node. Or else NULL.
static inline const label *label_of(const vig_packet *pkt) {
  const envelope *it = (const envelope *)pkt->data;
  bool is_ours = pkt->len >= sizeof *it &&
                 vig_load16(it->ethernet.ether_type) == VIG_ETHER_TYPE_IPV4 &&
                 it->ip.version_ihl == 0x45 &&
                 vig_load16(it->ip.total_length) == pkt->len - offsetof(envelope, ip) &&
                 !(vig_load16(it->ip.fragment) & ~VIG_IPV4_DONT_FRAGMENT) &&
                 it->ip.next_proto_id == VIG_PROTOCOL_UDP && vig_load32(it->ip.dst) == ADDRESS &&
                 vig_load16(it->udp.dst_port) == UDP_PORT && it->label.version == VERSION;
  return is_ours ? &it->label : NULL;
}

// For a frame that has a label.
static inline bool is_from(const vig_packet *pkt, uint32_t number) {
  peer from;
  if (number >= vector_length(peers))
    return false;
  vector_get(peers, number, &from);
  return vig_load32(((const envelope *)pkt->data)->ip.src) == vig_load32(from.address);
}

// For any other frame from the network between the nodes. It answers ARP for the node's address.
static __attribute__((cold, noinline)) vig_verdict ignore(const vig_packet *pkt) {
  vig_headers at;
  vig_parse(pkt, &at);
  const vig_arp_header *arp = vig_arp_of(pkt, &at);
  if (arp && vig_load16(arp->operation) == VIG_ARP_REQUEST && vig_load32(arp->target_ip) == ADDRESS)
    vig_arp_reply(pkt->port, arp, MAC);
  else
    vig_count(foreign);
  return VIG_DROP;
}

#endif
