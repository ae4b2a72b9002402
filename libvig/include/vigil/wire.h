// Headers as they lie in a frame. Their numbers are big-endian: use vig_load16 and the like.
#ifndef VIGIL_WIRE_H
#define VIGIL_WIRE_H

#include <vigil/types.h>

#define VIG_WIRE __attribute__((packed, may_alias)) // so that it can lie at any address

#define VIG_ETHER_TYPE_IPV4 0x0800
#define VIG_ETHER_TYPE_ARP 0x0806
#define VIG_ETHER_TYPE_VLAN 0x8100
#define VIG_ETHER_TYPE_IPV6 0x86dd
#define VIG_ETHER_TYPE_QINQ 0x88a8

#define VIG_PROTOCOL_ICMP 1
#define VIG_PROTOCOL_TCP 6
#define VIG_PROTOCOL_UDP 17
#define VIG_PROTOCOL_ICMPV6 58

// The parts of vig_ipv4_header's `fragment`.
#define VIG_IPV4_DONT_FRAGMENT 0x4000
#define VIG_IPV4_MORE_FRAGMENTS 0x2000
#define VIG_IPV4_FRAGMENT_OFFSET 0x1fff

#define VIG_TCP_FIN 0x01
#define VIG_TCP_SYN 0x02
#define VIG_TCP_RST 0x04
#define VIG_TCP_PSH 0x08
#define VIG_TCP_ACK 0x10
#define VIG_TCP_URG 0x20
#define VIG_TCP_ECE 0x40
#define VIG_TCP_CWR 0x80

// A number is an array of bytes here, so that forgetting its byte order does not compile.
typedef struct VIG_WIRE {
  uint8_t dst_mac[6], src_mac[6], ether_type[2];
} vig_ethernet_header;

typedef struct VIG_WIRE {
  uint8_t control[2], ether_type[2];
} vig_vlan_header;

typedef struct VIG_WIRE {
  uint8_t hardware_type[2], protocol_type[2], hardware_length, protocol_length, operation[2];
  uint8_t sender_mac[6], sender_ip[4], target_mac[6], target_ip[4];
} vig_arp_header;

typedef struct VIG_WIRE {
  uint8_t version_ihl, tos, total_length[2], id[2], fragment[2];
  uint8_t ttl, next_proto_id, checksum[2], src[4], dst[4];
} vig_ipv4_header;

typedef struct VIG_WIRE {
  uint8_t version_class_label[4], payload_length[2], next_proto_id, hop_limit, src[16], dst[16];
} vig_ipv6_header;

typedef struct VIG_WIRE {
  uint8_t src_port[2], dst_port[2], seq[4], ack[4];
  uint8_t data_offset_reserved, flags, window[2], checksum[2], urgent[2];
} vig_tcp_header;

typedef struct VIG_WIRE {
  uint8_t src_port[2], dst_port[2], length[2], checksum[2];
} vig_udp_header;

// Of ICMPv6 too.
typedef struct VIG_WIRE {
  uint8_t type, code, checksum[2], id[2], seq[2];
} vig_icmp_header;

_Static_assert(sizeof(vig_ethernet_header) == 14, "IEEE 802.3");
_Static_assert(sizeof(vig_vlan_header) == 4, "IEEE 802.1Q");
_Static_assert(sizeof(vig_arp_header) == 28, "RFC 826");
_Static_assert(sizeof(vig_ipv4_header) == 20, "RFC 791");
_Static_assert(sizeof(vig_ipv6_header) == 40, "RFC 8200");
_Static_assert(sizeof(vig_tcp_header) == 20, "RFC 9293");
_Static_assert(sizeof(vig_udp_header) == 8, "RFC 768");
_Static_assert(sizeof(vig_icmp_header) == 8, "RFC 792");

// One access for a whole number keeps a proof's terms small.
typedef uint16_t vig_unaligned16 __attribute__((aligned(1), may_alias));
typedef uint32_t vig_unaligned32 __attribute__((aligned(1), may_alias));
typedef uint64_t vig_unaligned64 __attribute__((aligned(1), may_alias));

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these functions swap bytes");

static inline uint16_t vig_load16(const void *from) {
  return __builtin_bswap16(*(const vig_unaligned16 *)from);
}

static inline uint32_t vig_load32(const void *from) {
  return __builtin_bswap32(*(const vig_unaligned32 *)from);
}

static inline uint64_t vig_load48(const void *from) {
  return (uint64_t)vig_load16(from) << 32 | vig_load32((const uint8_t *)from + 2);
}

static inline uint64_t vig_load64(const void *from) {
  return __builtin_bswap64(*(const vig_unaligned64 *)from);
}

static inline unsigned __int128 vig_load128(const void *from) {
  return (unsigned __int128)vig_load64(from) << 64 | vig_load64((const uint8_t *)from + 8);
}

static inline void vig_store16(void *to, uint16_t value) {
  *(vig_unaligned16 *)to = __builtin_bswap16(value);
}

static inline void vig_store32(void *to, uint32_t value) {
  *(vig_unaligned32 *)to = __builtin_bswap32(value);
}

static inline void vig_store48(void *to, uint64_t value) {
  vig_store16(to, (uint16_t)(value >> 32));
  vig_store32((uint8_t *)to + 2, (uint32_t)value);
}

static inline void vig_store64(void *to, uint64_t value) {
  *(vig_unaligned64 *)to = __builtin_bswap64(value);
}

static inline void vig_store128(void *to, unsigned __int128 value) {
  vig_store64(to, (uint64_t)(value >> 64));
  vig_store64((uint8_t *)to + 8, (uint64_t)value);
}

#endif
