// A goto spins on one value.
// with BUG: refuted
// says: goes round a loop for ever
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t byte = pkt->data[0];
again:
  if (byte == 9) {
    byte += !BUG;
    goto again;
  }
  return VIG_DROP;
}
