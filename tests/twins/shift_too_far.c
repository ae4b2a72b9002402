// A mask is made by shifting 32 bits by 32.
// with BUG: refuted
// says: shift
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  unsigned prefix = pkt->data[0] % 32 + !BUG;
  return ~0u << (32 - prefix) & 256 ? VIG_DROP : VIG_BROADCAST;
}
