// A byte is promoted to int, and shifted into its sign.
// with BUG: refuted
// says: shift
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint32_t top = BUG ? (uint32_t)(pkt->data[0] << 24) : (uint32_t)pkt->data[0] << 24;
  return top ? VIG_DROP : VIG_BROADCAST;
}
