// 4.2: a packet whose next link is dead gets the failover path to its egress switch.
#ifndef SDNSEC_FAILOVER_H
#define SDNSEC_FAILOVER_H

#include "links.h"
#include "macs.h"
#include "reports.h"

typedef struct {
  uint8_t egress[2], dead_port;
} failure;

NF_CONFIG(DETOURS, uint32_t, 4096, 0, 16777216);
NF_STATE(detours, map, DETOURS, failure, path);
NF_COUNTER(detoured);
NF_COUNTER(stranded);

// How many entries follow this switch's own, or 0 if none ends the path and leaves room for a
// frame.
static inline size_t entries_left(const vig_packet *pkt) {
  for (size_t count = 1; count <= MOST_ENTRIES; count++) {
    size_t at = entry_offset(pkt->data, pkt->data[1] + count);
    if (at + sizeof(entry) + VIG_MIN_FRAME > pkt->len)
      break;
    if (pkt->data[at] == LAST)
      return count;
  }
  return 0;
}

// Figure 4. It gives false if the frame would be too long.
static inline bool change_path(vig_packet *pkt, size_t left, const path *way) {
  secrets key;
  cell_get(keys, &key);
  uint8_t legs[sizeof(leg) * (FAILURES + 1)], failures = pkt->data[0];
  size_t end = pvf_offset(pkt->data);
  uint64_t pvf = next_pvf(&key, pkt->data + end, &way->leg);
  memcpy(legs, pkt->data + sizeof(preamble), end - sizeof(preamble));
  vig_packet_shrink_front(pkt, entry_offset(pkt->data, pkt->data[1] + left) + sizeof(entry));
  if (!vig_packet_grow_front(pkt, end + sizeof(leg) + PVF_SIZE + entries_size(way)))
    return false;
  pkt->data[0] = failures + 1;
  pkt->data[1] = 1;
  memcpy(pkt->data + offsetof(preamble, expiry), way->expiry, sizeof way->expiry);
  memcpy(pkt->data + sizeof(preamble), legs, end - sizeof(preamble));
  memcpy(pkt->data + end, &way->leg, sizeof(leg));
  vig_store64(pkt->data + end + sizeof(leg), pvf);
  memcpy(pkt->data + end + sizeof(leg) + PVF_SIZE, way->entries, entries_size(way));
  return true;
}

static inline failure failure_of(const uint8_t *its_egress, uint8_t dead_port) {
  return (failure){{its_egress[0], its_egress[1]}, dead_port};
}

// The failover path, with this packet's sequence number, if it has not expired or failed too.
static inline bool find_detour(const failure *where, path *way, vig_time now) {
  if (!map_get(detours, where, way) || has_expired(way->expiry, now) || way->port >= FABRIC_PORTS ||
      !is_alive(way->port, now))
    return false;
  count_packet(way);
  return true;
}

static inline vig_verdict take_detour(const failure *where, const path *way) {
  map_put(detours, where, way);
  vig_count(detoured);
  return vig_forward(way->port);
}

static inline vig_verdict strand(void) { return vig_drop(stranded); }

static __attribute__((cold, noinline)) vig_verdict detour(vig_packet *pkt, uint8_t dead_port,
                                                          size_t left, vig_time now) {
  failure where = failure_of(pkt->data + leg_offset(pkt->data) + offsetof(leg, egress), dead_port);
  path way;
  if (pkt->data[0] < FAILURES && left && find_detour(&where, &way, now) &&
      change_path(pkt, left, &way))
    return take_detour(&where, &way);
  return strand();
}

// Whether a unicast packet can leave by this port. If so it points to the next switch's entry.
static inline bool departs(vig_packet *pkt, uint8_t port, vig_time now) {
  bool alive = is_alive(port, now);
  observe(pkt, !alive);
  if (alive)
    pkt->data[1]++;
  return alive;
}

#endif
