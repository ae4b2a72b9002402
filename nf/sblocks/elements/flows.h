// FlowID and FlowMonitor.
#ifndef SBLOCKS_FLOWS_H
#define SBLOCKS_FLOWS_H

#include "passage.h"

typedef struct __attribute__((packed)) {
  vig_ip_addr src, dst;
  uint16_t src_port, dst_port;
  uint8_t version, protocol;
} flow;

typedef struct {
  uint64_t packets, bytes;
} totals;

static inline flow flow_of(const vig_traffic *it, bool is_reversed) {
  return is_reversed
             ? (flow){it->dst, it->src, it->dst_port, it->src_port, it->version, it->protocol}
             : (flow){it->src, it->dst, it->src_port, it->dst_port, it->version, it->protocol};
}

// The same for both directions: the lower end comes first.
static inline flow either_way(const vig_traffic *it) {
  return flow_of(it, it->src > it->dst || (it->src == it->dst && it->src_port > it->dst_port));
}

// Flows are numbered from 1, in the order that they start.
static inline unsigned flow_id(passage *it, const vig_emap *flows, const vig_vector *serial,
                               vig_time timeout) {
  if (!it->traffic.version)
    return USUAL;
  flow key = either_way(&it->traffic);
  uint64_t last, number;
  emap_expire(flows, it->now - timeout);
  cell_get(serial, &last);
  bool is_new = !emap_get(flows, &key, &number);
  number = is_new ? last + 1 : number;
  bool is_kept = emap_put(flows, &key, &number, it->now);
  vig_count_add(table_full, !is_kept);
  cell_set(serial, &(uint64_t){last + (is_new && is_kept)});
  it->flow = is_kept ? number : 0;
  return USUAL;
}

// It flags the one packet that takes a flow past the limit.
static inline unsigned flow_monitor(passage *it, const vig_emap *flows, vig_time timeout,
                                    uint64_t limit) {
  if (!it->traffic.version)
    return USUAL;
  flow key = either_way(&it->traffic);
  totals before = {0};
  emap_expire(flows, it->now - timeout);
  emap_get(flows, &key, &before);
  totals after = {before.packets + 1, before.bytes + it->pkt->len};
  vig_count_add(table_full, !emap_put(flows, &key, &after, it->now));
  return before.bytes <= limit && after.bytes > limit ? flag(it, LARGE_FLOW, 0) : USUAL;
}

#endif
