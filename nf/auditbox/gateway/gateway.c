// AuditBox's gateway. Packets enter the chain by its ports from 1 up, and leave by them too.
#include "../receive.h"
#include "../send.h"

#define FLOW_TIMEOUT (300 * VIG_SECOND)

typedef struct __attribute__((packed)) {
  uint32_t id;
  bool sampled;
} flow;

NF_CONFIG(SAMPLE_RATE, uint64_t, 0, 0, 4294967296);
NF_CONFIG(SAMPLE_FLOWS, bool, false, false, true);
NF_CONFIG(ADMITTED_FLOWS, uint32_t, 65536, 1, 16777216);
NF_STATE(filter, list, 4096, vig_bpf_instruction);
NF_STATE(flows, emap, ADMITTED_FLOWS, vig_traffic, flow);
NF_LOAD(filter);

// One draw serves for both: the half that picks the sample is never shown.
static flow chosen_for(const vig_packet *pkt) {
  uint64_t draw = vig_random();
  return (flow){draw >> 32, (uint32_t)draw < SAMPLE_RATE && vector_filter(filter, pkt)};
}

static vig_verdict admit(vig_packet *pkt, vig_time now) {
  vig_traffic traffic = vig_traffic_of(pkt);
  flow its = chosen_for(pkt), known;
  if (FLOW_MODE) {
    emap_expire(flows, now - FLOW_TIMEOUT);
    if (emap_get(flows, &traffic, &known))
      its = (flow){known.id, SAMPLE_FLOWS ? known.sampled : its.sampled};
    if (!emap_put(flows, &traffic, &its, now))
      return vig_drop(flow_table_full);
  }
  identity it = new_identity(its.id, its.sampled);
  return send(pkt, &traffic, &it, now);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return pkt->port == FABRIC ? receive(pkt, now, &(identity){0}) : admit(pkt, now);
}

void nf_tick(vig_time now) { report_overflow(); }

void nf_control(const vig_message *msg, vig_time now) { obey(msg); }
