// Shares a function's traffic among its instances, by lane. The first SIDES ports lead outside, and
// each further SIDES to one instance. Instances count from 1.
#include <vigil/lane.h>
#include <vigil/nf.h>

enum { LANES_IN_ROW = 16, ROWS = VIG_LANES / LANES_IN_ROW };
enum { SET_ROW = 1, SET_PLAN };

typedef struct {
  uint64_t prepared, made; // the moves that will change the bank, and that last did; or 0
  uint64_t bank;
} plan;

NF_CONFIG(SIDES, uint16_t, 2, 2, 16);
NF_STATE(owners, vector, 2 * ROWS, uint64_t); // two banks, with four bits for each lane
NF_STATE(in_force, cell, plan);
NF_COUNTER(no_instance);

static vig_verdict to_instance(unsigned instance, unsigned side) {
  if (instance && instance * SIDES + side < PORTS)
    return vig_forward(instance * SIDES + side);
  return vig_drop(no_instance);
}

static vig_verdict steer(const vig_packet *pkt) {
  plan it;
  uint64_t row;
  uint16_t lane = vig_lane_of(pkt);
  cell_get(in_force, &it);
  vector_get(owners, it.bank % 2 * ROWS + lane / LANES_IN_ROW, &row);
  return to_instance(row >> lane % LANES_IN_ROW * 4 & 15, pkt->port);
}

// The frame that goes back follows all that the instance was sent before the change.
static vig_verdict divert(uint64_t move, uint16_t port) {
  plan it;
  cell_get(in_force, &it);
  if (move && move == it.prepared)
    cell_set(in_force, &(plan){0, move, it.bank ^ 1});
  return move && (move == it.prepared || move == it.made) ? vig_forward(port) : VIG_DROP;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const vig_box_header *header = (const void *)pkt->data;
  if (vig_load16(pkt->data + 12) != VIG_ETHER_TYPE_BOX)
    return pkt->port < SIDES ? steer(pkt) : vig_forward(pkt->port % SIDES);
  if (pkt->port < SIDES || pkt->len < sizeof *header)
    return VIG_DROP;
  if (header->kind == VIG_BOX_RELAY)
    return to_instance(header->target, 0);
  if (header->kind == VIG_BOX_DIVERT)
    return divert(vig_load64(header->move), pkt->port);
  return header->kind == VIG_BOX_ECHO ? vig_forward(pkt->port) : VIG_DROP;
}

void nf_control(const vig_message *msg, vig_time now) {
  if (msg->len == 11 && msg->data[0] == SET_ROW && vig_load16(msg->data + 1) < 2 * ROWS)
    vector_set(owners, vig_load16(msg->data + 1), &(uint64_t){vig_load64(msg->data + 3)});
  else if (msg->len == 10 && msg->data[0] == SET_PLAN)
    cell_set(in_force, &(plan){vig_load64(msg->data + 2), 0, msg->data[1]});
}
