// A controller's message may be empty.
// with BUG: refuted
// says: of msg->data, which has 0
#include <vigil/nf.h>

NF_COUNTER(orders);

void nf_control(const vig_message *msg, vig_time now) {
  if (BUG || msg->len > 0)
    vig_count_add(orders, msg->data[0]);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
