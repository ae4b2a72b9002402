// 3.3.1: a host's frame gets the header of its flow's path, or the controller is asked for one.
#ifndef SDNSEC_INGRESS_H
#define SDNSEC_INGRESS_H

#include "../failover.h"
#include "../trees.h"

#include <vigil/traffic.h>

typedef struct {
  uint8_t port, traffic_class, dst[6], src[6];
} flow;

enum { ASK_BURST = 16 };

NF_CONFIG(FLOWS, uint32_t, 65536, 0, 16777216);
NF_CONFIG(ASK_INTERVAL, vig_time, VIG_SECOND / 100, 1000, 3600 * VIG_SECOND);
NF_STATE(flows, map, FLOWS, flow, path);
NF_STATE(classes, list, 255, vig_rule);
NF_STATE(asked_until, vector, VIG_MAX_PORTS, vig_time); // each question moves it by an interval
NF_LOAD(classes);
NF_COUNTER(no_path);
NF_COUNTER(too_long);

// Each port has its own allowance, so one host's flood holds up no other's flows.
static __attribute__((cold, noinline)) vig_verdict ask(const flow *it, vig_time now) {
  vig_time until;
  vector_get(asked_until, it->port, &until);
  vig_count(no_path);
  if (until <= now + (ASK_BURST - 1) * ASK_INTERVAL) {
    vector_set(asked_until, it->port, &(vig_time){(until > now ? until : now) + ASK_INTERVAL});
    report(ASK, it->port, it, sizeof *it);
  }
  return VIG_DROP;
}

static inline bool wrap(vig_packet *pkt, const void *start, size_t size, const path *way) {
  if (!vig_packet_grow_front(pkt, size + entries_size(way)))
    return false;
  memcpy(pkt->data, start, size);
  memcpy(pkt->data + size, way->entries, entries_size(way));
  return true;
}

// Figure 4, where it is the path's first link that is dead.
static __attribute__((cold, noinline)) vig_verdict start_on_detour(vig_packet *pkt,
                                                                   const short_header *first,
                                                                   uint8_t dead_port,
                                                                   vig_time now) {
  failure where = failure_of(first->leg.egress, dead_port);
  path way;
  if (first->start.flags || !find_detour(&where, &way, now))
    return strand();
  struct VIG_WIRE {
    preamble start;
    leg legs[2];
    uint8_t pvf[PVF_SIZE];
  } header = {.start = {.flags = 1, .pointer = 1}, .legs = {first->leg, way.leg}};
  secrets key;
  cell_get(keys, &key);
  memcpy(header.start.expiry, way.expiry, sizeof way.expiry);
  vig_store64(header.pvf, next_pvf(&key, first->pvf, &way.leg));
  return wrap(pkt, &header, sizeof header, &way) ? take_detour(&where, &way) : strand();
}

static inline void observe_start(const vig_packet *pkt, const short_header *header, bool diverted) {
  if (tally(&header->leg, diverted))
    report(SEEN, pkt->port, header, sizeof *header);
}

static __attribute__((noinline)) vig_verdict start_on_tree(vig_packet *pkt, short_header *header) {
  tree it;
  header->start.flags = MULTICAST;
  header->start.pointer = 0;
  if (!find_tree(header, pkt->port, &it))
    return strand();
  observe_start(pkt, header, false);
  vig_packet_grow_front(pkt, sizeof *header);
  memcpy(pkt->data, header, sizeof *header);
  return spread(pkt, &it);
}

static inline vig_verdict start_on_path(vig_packet *pkt, const short_header *header,
                                        const path *way, vig_time now) {
  if (way->port >= (way->count ? FABRIC_PORTS : PORTS) || (!way->count && way->port < FABRIC_PORTS))
    return strand();
  bool diverted = way->count && !is_alive(way->port, now);
  observe_start(pkt, header, diverted);
  if (diverted)
    return start_on_detour(pkt, header, way->port, now);
  if (way->count) // between two hosts of one switch there is no entry, and no header
    wrap(pkt, header, sizeof *header, way);
  return vig_forward(way->port);
}

static inline vig_verdict admit(vig_packet *pkt, vig_time now) {
  vig_traffic traffic = vig_traffic_of(pkt);
  flow it = {.port = pkt->port, .traffic_class = vector_first_match(classes, &traffic)};
  memcpy(it.dst, pkt->data, sizeof it.dst);
  memcpy(it.src, pkt->data + sizeof it.dst, sizeof it.src);
  secrets key;
  path way;
  cell_get(keys, &key);
  if (!key.given || !map_get(flows, &it, &way) || has_expired(way.expiry, now))
    return ask(&it, now);
  if (pkt->len + SHORTEST_HEADER + entries_size(&way) > VIG_MAX_FRAME)
    return vig_drop(too_long);
  count_packet(&way);
  map_put(flows, &it, &way);
  short_header header = {.start = {.flags = way.flags & NO_DETOUR, .pointer = 1}, .leg = way.leg};
  memcpy(header.start.expiry, way.expiry, sizeof way.expiry);
  vig_store64(header.pvf, first_pvf(&key, &way.leg));
  return way.flags & MULTICAST ? start_on_tree(pkt, &header)
                               : start_on_path(pkt, &header, &way, now);
}

#endif
