// Logs the time, a nanosecond late.
// with BUG: refuted
// says: the NF sends a record with other bytes than the spec does
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t record[8];
  vig_store64(record, vig_now() + BUG);
  vig_log(record, sizeof record);
  return VIG_DROP;
}

/* spec
log(now.to_bytes(8))
*/
