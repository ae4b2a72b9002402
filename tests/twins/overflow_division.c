// The least int is divided by -1.
// with BUG: refuted
// says: the least integer by -1
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  int32_t number;
  memcpy(&number, pkt->data, 4);
  int divisor = pkt->data[4] ? 2 : -2 + BUG;
  return number / divisor > 0 ? VIG_DROP : VIG_BROADCAST;
}
