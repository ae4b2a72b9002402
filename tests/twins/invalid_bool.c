// A byte of the frame is read as a bool.
// with BUG: refuted
// says: bool
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t byte = pkt->data[0] & (BUG ? 3 : 1);
  bool flag;
  memcpy(&flag, &byte, 1);
  return flag ? VIG_DROP : VIG_BROADCAST;
}
