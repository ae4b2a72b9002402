// The keys and counters that the controller sets. No message can make a stamp come twice.
#ifndef AUDITBOX_CONTROL_H
#define AUDITBOX_CONTROL_H

#include "records.h"
#include "sequence.h"

enum { ADD_KEY = 1, USE_KEY, FORGET_KEY, SET_PACKET_ID, SET_COLOUR, PROBE };
#define LAST_COUNT (((uint64_t)1 << 47) - 1)
#define LAST_PACKET_ID (((uint64_t)1 << 48) - 1)

typedef struct {
  uint8_t bytes[VIG_GMAC_KEY];
} secret;

NF_STATE(keys, map, 4, uint16_t, secret);
NF_STATE(newest_epoch, cell, uint16_t);
NF_STATE(epoch, cell, uint16_t);
NF_STATE(count, cell, uint64_t, 0, LAST_COUNT); // the last counter, without its colour
NF_STATE(colour, cell, bool);
NF_STATE(next_packet, cell, uint64_t, 0, LAST_PACKET_ID);

static inline void add_key(uint16_t given, const uint8_t *key) {
  uint16_t newest;
  cell_get(newest_epoch, &newest);
  if (given > newest && map_put(keys, &given, (const secret *)key))
    cell_set(newest_epoch, &given);
}

static inline void use_key(uint16_t given) {
  uint16_t present;
  cell_get(epoch, &present);
  if (given <= present || !map_has(keys, &given))
    return;
  cell_set(epoch, &given);
  if (given > present + 1)
    cell_set(count, &(uint64_t){0});
}

static inline void answer_probe(uint16_t peer, bool asked_colour) {
  uint64_t to_peer, from_peer, last, next;
  uint16_t present, newest;
  vector_get(sent, peer * 2 + asked_colour, &to_peer);
  vector_get(accepted, peer * 2 + asked_colour, &from_peer);
  cell_get(epoch, &present);
  cell_get(newest_epoch, &newest);
  cell_get(count, &last);
  cell_get(next_packet, &next);
  uint8_t record[36] = {STATUS, [3] = asked_colour};
  vig_store16(record + 1, peer);
  vig_store64(record + 4, to_peer);
  vig_store64(record + 12, from_peer);
  vig_store16(record + 20, present);
  vig_store16(record + 22, newest);
  vig_store48(record + 24, last);
  vig_store48(record + 30, next);
  vig_log(record, sizeof record);
}

static inline void obey(const vig_message *msg) {
  if (vig_message_is(msg, ADD_KEY, 2 + VIG_GMAC_KEY)) {
    add_key(vig_load16(msg->data + 1), msg->data + 3);
  } else if (vig_message_is(msg, USE_KEY, 2)) {
    use_key(vig_load16(msg->data + 1));
  } else if (vig_message_is(msg, FORGET_KEY, 2)) {
    uint16_t given = vig_load16(msg->data + 1);
    if (map_has(keys, &given))
      map_erase(keys, &given);
  } else if (vig_message_is(msg, SET_PACKET_ID, 6)) {
    cell_set(next_packet, &(uint64_t){vig_load48(msg->data + 1)});
  } else if (vig_message_is(msg, SET_COLOUR, 1)) {
    cell_set(colour, &(bool){msg->data[1] % 2});
  } else if (vig_message_is(msg, PROBE, 3) && vig_log_room()) {
    answer_probe(vig_load16(msg->data + 1), msg->data[3] % 2);
  }
}

static inline identity new_identity(uint32_t flow, bool sampled) {
  identity it = {.sampled = sampled};
  uint64_t next;
  cell_get(next_packet, &next);
  cell_set(next_packet, &(uint64_t){(next + 1) & LAST_PACKET_ID});
  vig_store48(it.packet, next);
  vig_store32(it.flow, flow);
  return it;
}

#endif
