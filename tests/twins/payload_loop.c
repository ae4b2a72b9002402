// A loop over the whole payload reads one byte more.
// with BUG: refuted
// says: at offset 14 of pkt->data, which has 14
#include <vigil/nf.h>

NF_COUNTER(bits);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t sum = 0;
  for (unsigned at = 14; at < pkt->len + 0u + BUG; at++)
    sum ^= pkt->data[at];
  vig_count_add(bits, sum);
  return VIG_BROADCAST;
}

/* spec
return BROADCAST, pkt
*/
