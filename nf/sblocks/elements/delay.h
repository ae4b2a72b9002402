// Delay. A frame waits in a queue, and a later tick sends it.
#ifndef SBLOCKS_DELAY_H
#define SBLOCKS_DELAY_H

#include "passage.h"

enum { RELEASED_AT_ONCE = 8 };

NF_COUNTER(queue_full);

static inline void hold(const passage *it, const vig_queue *frames, vig_time delay) {
  vig_count_add(queue_full,
                !queue_push(frames, it->pkt->data, it->pkt->len, &(vig_time){it->now + delay}));
}

static inline void release(const vig_queue *frames, uint16_t port, vig_time now) {
  for (unsigned count = 0; count < RELEASED_AT_ONCE && port < PORTS; count++) {
    uint8_t frame[VIG_MAX_FRAME];
    vig_time due;
    uint32_t length = queue_peek(frames, &due);
    if (!length || due > now)
      return;
    queue_pop(frames, frame, length);
    vig_emit(port, frame, length);
  }
}

#endif
