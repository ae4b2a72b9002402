// An index runs from an array into the next field of its struct.
// with BUG: refuted
// says: an array inside `both`
// unconfirmed: no sanitizer sees an access that stays inside the struct
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  struct {
    uint8_t seen[4], next[4];
  } both = {{0}, {0}};
  uint8_t *seen = both.seen;
  seen[pkt->data[0] % (4 + BUG)] = 1;
  return both.next[0] ? VIG_DROP : VIG_BROADCAST;
}
