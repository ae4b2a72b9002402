// A record is longer than what was put in it.
// with BUG: refuted
// says: byte 6 of `record`, which was never initialised
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t record[8];
  memcpy(record, pkt->data, 6);
  vig_log(record, 6 + BUG);
  return VIG_DROP;
}
