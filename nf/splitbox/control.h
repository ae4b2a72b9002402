// The messages that the nodes take from the client's controller.
#ifndef SPLITBOX_CONTROL_H
#define SPLITBOX_CONTROL_H

#include "block.h"

enum { SET_BLIND = 1, FORGET_BLIND, USE_BLINDS, SET_NODE, SET_HASHES };

static inline void forget_blind(const vig_map *table, const vig_message *msg) {
  if (!vig_message_is(msg, FORGET_BLIND, sizeof(uint32_t)))
    return;
  uint32_t number = vig_load32(msg->data + 1);
  if (map_has(table, &number))
    map_erase(table, &number);
}

NF_CONFIG(BLINDS, uint32_t, 131072, 0, 16777216);
NF_COUNTER(no_blind);

#endif
