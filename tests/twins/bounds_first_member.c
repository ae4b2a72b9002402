// A copy runs from the first array of a global into the second.
// with BUG: refuted
// says: an array inside
// unconfirmed: no sanitizer sees it
#include <string.h>
#include <vigil/nf.h>

static const struct {
  uint8_t first[4], second[4];
} pair = {{1, 2, 3, 4}, {5, 6, 7, 8}};

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  memcpy(pkt->data, &pair, sizeof pair);
  memcpy(pkt->data + 8, pair.first, BUG ? 6 : 4);
  return VIG_BROADCAST;
}
