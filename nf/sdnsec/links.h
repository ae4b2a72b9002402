// Which links to other switches work. Each switch says hello on each of them, at every tick.
#ifndef SDNSEC_LINKS_H
#define SDNSEC_LINKS_H

#include "header.h"

#include <vigil/arp.h>

enum { HELLO_TYPE = 0x88b5 }; // for experiments; so is 0x88b6, but the box takes that

NF_CONFIG(LINK_TIMEOUT, vig_time, 10 * VIG_TICK_PERIOD, 2 * VIG_TICK_PERIOD, 3600 * VIG_SECOND);
NF_STATE(alive_until, vector, VIG_MAX_PORTS, vig_time);

static inline void say_hello(void) {
  uint8_t frame[60] = {0};
  vig_store48(frame, VIG_MAC_BROADCAST);
  frame[6] = 2;
  vig_store16(frame + 12, HELLO_TYPE);
  for (uint16_t port = 0; port < VIG_MAX_PORTS && port < FABRIC_PORTS; port++)
    vig_emit(port, frame, sizeof frame);
}

static inline vig_verdict hear(uint16_t port, vig_time now) {
  vector_set(alive_until, port, &(vig_time){now + LINK_TIMEOUT});
  return VIG_DROP;
}

static inline bool is_alive(uint16_t port, vig_time now) {
  vig_time until;
  vector_get(alive_until, port, &until);
  return now < until;
}

#endif
