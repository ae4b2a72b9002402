// Algorithm 3's table S, which the entry and the client have and no processor does.
#ifndef SPLITBOX_BLINDS_H
#define SPLITBOX_BLINDS_H

#include "control.h"

NF_STATE(blinds, map, BLINDS, uint32_t, block);

static inline void keep_blinds(const vig_message *msg) {
  if (vig_message_is(msg, SET_BLIND, sizeof(uint32_t) + sizeof(block)))
    map_put(blinds, &(uint32_t){vig_load32(msg->data + 1)}, &(block){vig_load128(msg->data + 5)});
  else
    forget_blind(blinds, msg);
}

#endif
