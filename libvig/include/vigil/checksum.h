// The Internet checksum (RFC 1071). Checksums and values are numbers in host order.
#ifndef VIGIL_CHECKSUM_H
#define VIGIL_CHECKSUM_H

#include <vigil/wire.h>

// The checksum of up to VIG_MAX_FRAME bytes, and of further words whose plain sum is `extra`.
// Over bytes whose checksum field is 0, it is what belongs there. Over valid ones, it is 0.
uint16_t vig_checksum(const void *bytes, size_t length, uint32_t extra);

// The checksum after a field that starts at an even offset changes (RFC 1624). Never 0xFFFF.
uint16_t vig_checksum_update16(uint16_t checksum, uint16_t before, uint16_t after);
uint16_t vig_checksum_update32(uint16_t checksum, uint32_t before, uint32_t after);

// 0xFFFF is the other way to write 0. UDP needs it, since there 0 means no checksum; and so does
// ICMP, since a message of nothing but zeros is not valid.
static inline uint16_t vig_checksum_nonzero(uint16_t checksum) {
  return checksum ? checksum : 0xffff;
}

// The `extra` for `length` bytes of TCP, UDP or ICMPv6, header included, in this IP packet.
static inline uint32_t vig_pseudo_header_ipv4(const vig_ipv4_header *ip, uint16_t length) {
  uint32_t sum = ip->next_proto_id + length;
  for (size_t at = 0; at < sizeof ip->src; at += 2)
    sum += vig_load16(ip->src + at) + vig_load16(ip->dst + at);
  return sum;
}

static inline uint32_t vig_pseudo_header_ipv6(const vig_ipv6_header *ip, uint16_t length) {
  uint32_t sum = ip->next_proto_id + length;
  for (size_t at = 0; at < sizeof ip->src; at += 2)
    sum += vig_load16(ip->src + at) + vig_load16(ip->dst + at);
  return sum;
}

#endif
