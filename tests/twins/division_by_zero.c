// A setting that may be 0 is a modulus.
// with BUG: refuted
// says: zero
#include <vigil/nf.h>

NF_CONFIG(SHARDS, uint32_t, 4, !BUG, 16);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return pkt->data[5] % SHARDS ? VIG_DROP : VIG_BROADCAST;
}
