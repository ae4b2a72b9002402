// A VXLAN tunnel end point (RFC 7348) for one segment, over IPv4. Port 0 is the local segment, and
// port 1 the underlay.
//
// Left out: multicast (frames are flooded by a copy to each peer), reassembly, VLANs on the
// underlay, and asking by ARP: all tunnel packets leave through one configured next hop.
#include <string.h>
#include <vigil/arp.h>
#include <vigil/ipv4.h>
#include <vigil/nf.h>

enum { LOCAL, UNDERLAY };
enum { MAX_PEERS = 16, TTL = 64, VNI_IS_VALID = 0x08, FIRST_DYNAMIC_PORT = 49152 };
static const uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15; // 2^64 / phi, for Fibonacci hashing

typedef struct {
  uint8_t bytes[6];
} mac;

typedef struct {
  uint8_t flags, reserved[3], vni_reserved[4];
} vxlan_header;

// All that goes in front of a tunnelled frame.
typedef struct {
  vig_ethernet_header ethernet;
  vig_ipv4_header ip;
  vig_udp_header udp;
  vxlan_header vxlan;
} outer_headers;

NF_CONFIG(VNI, uint32_t, 1, 0, 0xFFFFFF);
NF_CONFIG(VTEP_IP, vig_ipv4_addr, 0xC0000201, 0, 0xFFFFFFFF);
NF_CONFIG(VTEP_MAC, vig_mac_addr, 0x020000000001, 0, 0xFFFFFFFFFFFF);
NF_CONFIG(NEXT_HOP_MAC, vig_mac_addr, 0x020000000002, 0, 0xFFFFFFFFFFFF);
NF_CONFIG(UDP_PORT, uint16_t, 4789, 1, 65535);
NF_CONFIG(MTU, uint16_t, 1550, 68, 9202); // of the underlay
NF_CONFIG(KEEP_TAGS, bool, false, false, true);
NF_CONFIG(AGEING, vig_time, 300 * VIG_SECOND, 1, 86400 * VIG_SECOND);
NF_CONFIG(CAPACITY, uint32_t, 4096, 1, 1 << 24);

NF_STATE(remotes, emap, CAPACITY, mac, vig_ipv4_addr); // the VTEP that each station is behind
NF_STATE(peers, list, MAX_PEERS, vig_ipv4_addr);
NF_LOAD(peers);

NF_COUNTER(flooded);
NF_COUNTER(too_big);
NF_COUNTER(bad_checksum);

static bool is_tagged(const vig_ethernet_header *frame) {
  uint16_t type = vig_load16(frame->ether_type);
  return type == VIG_ETHER_TYPE_VLAN || type == VIG_ETHER_TYPE_QINQ;
}

// Removes the first VLAN tag. False if the frame is too short for one, or has another beneath it.
static bool strip_tag(vig_packet *pkt) {
  uint8_t addresses[2 * sizeof(mac)];
  memcpy(addresses, pkt->data, sizeof addresses);
  if (!vig_packet_shrink_front(pkt, sizeof(vig_vlan_header)))
    return false;
  memcpy(pkt->data, addresses, sizeof addresses);
  return !is_tagged((const vig_ethernet_header *)pkt->data);
}

// The underlay balances its paths by this port, so a pair of stations must always get the same one.
static uint16_t source_port(const vig_ethernet_header *inner) {
  uint64_t fields =
      vig_load48(inner->dst_mac) << 16 ^ vig_load48(inner->src_mac) ^ vig_load16(inner->ether_type);
  return FIRST_DYNAMIC_PORT + (fields * GOLDEN_RATIO >> 50); // the top 14 bits are the best mixed
}

// Fills in all but what depends on the remote VTEP. The resize left the other fields zero.
static void write_outer_headers(vig_packet *pkt) {
  outer_headers *outer = (outer_headers *)pkt->data;
  uint16_t ip_length = pkt->len - sizeof outer->ethernet;

  vig_store48(outer->ethernet.dst_mac, NEXT_HOP_MAC);
  vig_store48(outer->ethernet.src_mac, VTEP_MAC);
  vig_store16(outer->ethernet.ether_type, VIG_ETHER_TYPE_IPV4);

  outer->ip.version_ihl = 0x45;
  vig_store16(outer->ip.total_length, ip_length);
  vig_store16(outer->ip.fragment, VIG_IPV4_DONT_FRAGMENT); // so that an id of 0 will do
  outer->ip.ttl = TTL;
  outer->ip.next_proto_id = VIG_PROTOCOL_UDP;
  vig_store32(outer->ip.src, VTEP_IP);

  vig_store16(outer->udp.src_port, source_port((const vig_ethernet_header *)(outer + 1)));
  vig_store16(outer->udp.dst_port, UDP_PORT);
  vig_store16(outer->udp.length, ip_length - sizeof outer->ip);

  outer->vxlan.flags = VNI_IS_VALID;
  vig_store32(outer->vxlan.vni_reserved, VNI << 8);
}

static void address_to(vig_packet *pkt, vig_ipv4_addr vtep) {
  vig_ipv4_header *ip = &((outer_headers *)pkt->data)->ip;
  vig_store32(ip->dst, vtep);
  vig_store16(ip->checksum, 0);
  vig_store16(ip->checksum, vig_checksum((const uint8_t *)ip, sizeof *ip, 0));
}

static vig_verdict encapsulate(vig_packet *pkt) {
  mac dst, src;
  memcpy(&dst, pkt->data, sizeof dst);
  memcpy(&src, pkt->data + sizeof dst, sizeof src);
  if (vig_mac_is_group(vig_load48(src.bytes)))
    return VIG_DROP;
  if (emap_has(remotes, &src)) // the station has moved here
    emap_erase(remotes, &src);

  if (!KEEP_TAGS && is_tagged((const vig_ethernet_header *)pkt->data) && !strip_tag(pkt))
    return VIG_DROP;
  if (pkt->len + sizeof(outer_headers) - sizeof(vig_ethernet_header) > MTU ||
      !vig_packet_grow_front(pkt, sizeof(outer_headers)))
    return vig_drop(too_big);
  write_outer_headers(pkt);

  vig_ipv4_addr vtep;
  if (!vig_mac_is_group(vig_load48(dst.bytes)) && emap_get(remotes, &dst, &vtep)) {
    address_to(pkt, vtep);
    return vig_forward(UNDERLAY);
  }

  vig_count(flooded);
  for (uint32_t i = 0; i < vector_length(peers); i++) {
    vector_get(peers, i, &vtep);
    address_to(pkt, vtep);
    vig_emit(UNDERLAY, pkt->data, pkt->len);
  }
  return VIG_DROP; // each peer has had its copy
}

static bool checksums_ok(const vig_ipv4_header *ip, const vig_udp_header *udp, uint16_t length) {
  return vig_ipv4_checksum_ok(ip) &&
         (vig_load16(udp->checksum) == 0 ||
          vig_checksum((const uint8_t *)udp, length, vig_pseudo_header_ipv4(ip, length)) == 0);
}

static vig_verdict decapsulate(vig_packet *pkt, const vig_headers *at, vig_time now) {
  if (at->l3_kind != VIG_L3_IPV4 || at->l4_kind != VIG_L4_UDP || at->fragment || at->truncated)
    return VIG_DROP;
  const vig_ethernet_header *ethernet = (const vig_ethernet_header *)pkt->data;
  const vig_ipv4_header *ip = (const vig_ipv4_header *)(pkt->data + at->l3);
  const vig_udp_header *udp = (const vig_udp_header *)(pkt->data + at->l4);
  vig_ipv4_addr vtep = vig_load32(ip->src);
  if (vig_load48(ethernet->dst_mac) != VTEP_MAC || vig_load32(ip->dst) != VTEP_IP ||
      vig_load16(udp->dst_port) != UDP_PORT || !vig_ipv4_is_host(vtep))
    return VIG_DROP;

  uint16_t length = vig_load16(udp->length);
  if (length != at->end - at->l4 ||
      length < sizeof *udp + sizeof(vxlan_header) + sizeof(vig_ethernet_header))
    return VIG_DROP;
  if (!checksums_ok(ip, udp, length))
    return vig_drop(bad_checksum);

  const vxlan_header *vxlan = (const vxlan_header *)(udp + 1);
  const vig_ethernet_header *inner = (const vig_ethernet_header *)(vxlan + 1);
  if (!(vxlan->flags & VNI_IS_VALID) || vig_load32(vxlan->vni_reserved) >> 8 != VNI)
    return VIG_DROP;
  if (vig_mac_is_group(vig_load48(inner->src_mac)) || (!KEEP_TAGS && is_tagged(inner)))
    return VIG_DROP;

  // If the table is full, the station stays unknown, and frames for it are flooded.
  mac src;
  memcpy(&src, inner->src_mac, sizeof src);
  emap_put(remotes, &src, &vtep, now);

  // The underlay's padding goes too. This cannot fail: an Ethernet header remains.
  vig_packet_resize(pkt, -(int)(at->payload + sizeof *vxlan), -(int)(pkt->len - at->end));
  return vig_forward(LOCAL);
}

static void answer_arp(const vig_packet *pkt, const vig_headers *at) {
  const vig_arp_header *arp = vig_arp_of(pkt, at);
  if (arp && vig_load16(arp->operation) == VIG_ARP_REQUEST && vig_load32(arp->target_ip) == VTEP_IP)
    vig_arp_reply(UNDERLAY, arp, VTEP_MAC);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  emap_expire(remotes, now - AGEING);
  if (pkt->port == LOCAL)
    return encapsulate(pkt);

  vig_headers at;
  vig_parse(pkt, &at);
  if (pkt->port != UNDERLAY || at.vlan_tags > 0)
    return VIG_DROP;
  if (at.l3_kind == VIG_L3_ARP) {
    answer_arp(pkt, &at);
    return VIG_DROP;
  }
  return decapsulate(pkt, &at, now);
}
