// SDNsec's edge switch: the ingress for its hosts' frames, and the egress for those sent to them.
#include <vigil/nf.h>

// The first ports lead to other switches, and the rest to hosts.
NF_CONFIG(UPLINKS, uint16_t, 1, 0, VIG_MAX_PORTS - 1);
#define FABRIC_PORTS (UPLINKS < PORTS ? UPLINKS : PORTS)

#include "../control.h"
#include "../relay.h"
#include "egress.h"
#include "ingress.h"

bool nf_init(vig_time now) { return UPLINKS < PORTS; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->port >= UPLINKS)
    return admit(pkt, now);
  vig_verdict verdict = relay(pkt, now);
  return verdict == ARRIVED ? deliver(pkt) : verdict;
}

void nf_tick(vig_time now) { say_hello(); }

void nf_control(const vig_message *msg, vig_time now) {
  const uint8_t *key = msg->data + (msg->len > 0);
  if (vig_message_is(msg, SET_FLOW, sizeof(flow) + sizeof(path))) {
    if (is_well_formed((const path *)(key + sizeof(flow))))
      map_put(flows, key, key + sizeof(flow));
  } else if (vig_message_is(msg, FORGET_FLOW, sizeof(flow))) {
    forget(flows, key);
  } else {
    obey(msg, now);
  }
}
