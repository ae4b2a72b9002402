// A helper ends without a value, which its caller uses.
// with BUG: refuted
// says: never initialised
#include <vigil/nf.h>

static int kind(uint8_t byte) {
  if (byte < 200)
    return 1;
#if !BUG
  return 0;
#endif
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return kind(pkt->data[0]) ? VIG_DROP : VIG_BROADCAST;
}
