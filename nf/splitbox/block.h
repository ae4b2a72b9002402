// The 128 bits of a frame that rules match and rewrite. docs/splitbox/format.md describes them.
#ifndef SPLITBOX_BLOCK_H
#define SPLITBOX_BLOCK_H

#include <vigil/nf.h>
#include <vigil/traffic.h>

typedef unsigned __int128 block;

// Where each field starts, from the low end. The two ports are one field.
enum { SRC = 96, DST = 64, PORT_PAIR = 32, PROTOCOL = 24, DETAIL = 16 };
enum { IS_IPV4 = 1, HAS_PORTS = 2, HAS_DETAIL = 4, IS_FRAGMENT = 8, IS_LATER_FRAGMENT = 16 };
enum { IS_ARP = 32, IS_IPV6 = 64 };
enum { FORWARD = 0x80 }; // in an action

static inline bool has_ports(const vig_headers *at) {
  return at->l3_kind == VIG_L3_IPV4 && (at->l4_kind == VIG_L4_TCP || at->l4_kind == VIG_L4_UDP);
}

// What an action can change, and a blind hides. Without ports, the last is 0.
typedef struct {
  uint32_t src, dst, ports;
} fields;

// These need an IPv4 header.
static inline fields fields_of(const uint8_t *frame, const vig_headers *at) {
  const vig_ipv4_header *ip = (const vig_ipv4_header *)(frame + at->l3);
  uint32_t ports = has_ports(at) ? vig_load32(frame + at->l4) : 0;
  return (fields){vig_load32(ip->src), vig_load32(ip->dst), ports};
}

static inline void set_fields(uint8_t *frame, const vig_headers *at, fields to) {
  vig_ipv4_header *ip = (vig_ipv4_header *)(frame + at->l3);
  vig_store32(ip->src, to.src);
  vig_store32(ip->dst, to.dst);
  if (has_ports(at))
    vig_store32(frame + at->l4, to.ports);
}

static inline fields fields_in(block it) {
  return (fields){(uint32_t)(it >> SRC), (uint32_t)(it >> DST), (uint32_t)(it >> PORT_PAIR)};
}

// Puts a blind on, or takes it off.
static inline fields flipped(fields it, block blind) {
  fields by = fields_in(blind);
  return (fields){it.src ^ by.src, it.dst ^ by.dst, it.ports ^ by.ports};
}

#endif
