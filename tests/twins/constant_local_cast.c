// A const local is written through a cast.
// with BUG: refuted
// says: which is constant
// unconfirmed: no sanitizer sees it
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const uint8_t limits[3] = {pkt->data[0], 2};
  uint8_t copy[3] = {0};
  (BUG ? (uint8_t *)limits : copy)[1] = 7;
  return ((uint8_t *)limits)[1] == copy[1] ? VIG_DROP : VIG_BROADCAST;
}
