// Gives a plain frame its next hop and its trailer.
#ifndef AUDITBOX_SEND_H
#define AUDITBOX_SEND_H

#include "control.h"

#include <vigil/traffic.h>

enum { SHORTEST_ON_WIRE = 60 };

typedef struct {
  uint16_t port, traffic_class;
} hop_key;

NF_CONFIG(MAX_FRAME, uint16_t, VIG_MAX_FRAME, SHORTEST_ON_WIRE, VIG_MAX_FRAME);
NF_STATE(classes, list, 256, vig_rule);
NF_STATE(hops, map, 16384, hop_key, uint16_t);
NF_STATE(last_round, cell, int64_t); // in which a frame was last sent, in flow mode
NF_LOAD(classes);
NF_LOAD(hops);
NF_COUNTER(too_long);
NF_COUNTER(no_edge);
NF_COUNTER(no_key);
NF_COUNTER(counter_spent);
NF_COUNTER(flow_table_full);

// Periods keep up with the rounds, so a flow that `outgoing` forgets would start afresh anyway.
static inline uint64_t next_count(vig_time now) {
  uint64_t last;
  int64_t round;
  cell_get(count, &last);
  cell_get(last_round, &round);
  if (!FLOW_MODE || round == now >> SENDER_ROUND)
    return last + 1;
  uint64_t periods = round == (now >> SENDER_ROUND) - 1 ? 1 : 2;
  return ((last >> (PERIOD_SHIFT - 1)) + periods) << (PERIOD_SHIFT - 1);
}

// False if the flow is new, and the table is full.
static inline bool take_seq(trailer *fields, vig_time now) {
  flow_key key = key_of(fields->dst, fields);
  place last, this = {vig_load64(fields->stamp), 0};
  emap_expire(outgoing, last_round_start(now, SENDER_ROUND));
  if (emap_get(outgoing, &key, &last))
    this.seq = seq_after(&last, this.stamp);
  if (!emap_put(outgoing, &key, &this, now))
    return false;
  vig_store32(fields->seq, this.seq);
  cell_set(last_round, &(int64_t){now >> SENDER_ROUND});
  tally(sent, vig_load16(fields->dst), this.stamp);
  return true;
}

static inline vig_verdict send(vig_packet *pkt, const vig_traffic *traffic, const identity *it,
                               vig_time now) {
  if (pkt->len + trailer_size() > MAX_FRAME)
    return vig_drop(too_long);
  uint16_t next, present;
  if (!map_get(hops, &(hop_key){pkt->port, vector_first_match(classes, traffic)}, &next))
    return vig_drop(no_edge);
  secret key;
  cell_get(epoch, &present);
  if (!map_get(keys, &present, &key))
    return vig_drop(no_key);
  uint64_t number = next_count(now);
  if (number > LAST_COUNT)
    return vig_drop(counter_spent);

  bool mark;
  cell_get(colour, &mark);
  trailer fields = {0};
  memcpy(fields.packet, it->packet, sizeof fields.packet);
  vig_store16(fields.src, ID);
  vig_store16(fields.dst, next);
  vig_store16(fields.stamp, present);
  vig_store48(fields.stamp + 2, number * 2 + mark);
  memcpy(fields.flow, it->flow, sizeof fields.flow);
  if (FLOW_MODE && !take_seq(&fields, now))
    return vig_drop(flow_table_full);
  cell_set(count, &number);

  uint8_t iv[VIG_GMAC_IV];
  make_iv(&fields, iv);
  size_t length = pkt->len + trailer_size();
  if (length < SHORTEST_ON_WIRE) // or Ethernet would pad it, behind the tag
    length = SHORTEST_ON_WIRE;
  size_t covered = length - VIG_GMAC_TAG;
  vig_packet_grow_back(pkt, length - pkt->len);
  memcpy(pkt->data + covered - fields_size(), &fields, fields_size());
  vig_gmac_sign(key.bytes, iv, pkt->data, covered, it->sampled, pkt->data + covered);
  if (it->sampled)
    log_sample(SENT, pkt->port, pkt);
  return vig_forward(FABRIC);
}

#endif
