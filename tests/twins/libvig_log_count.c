// A step logs one record too many.
// with BUG: refuted
// says: at most 16 records
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  for (int copy = 0; copy < VIG_MAX_LOGS; copy++)
    vig_log(pkt->data, 1);
  if (BUG && pkt->data[0] == 3)
    vig_log(pkt->data, 1);
  return VIG_DROP;
}
