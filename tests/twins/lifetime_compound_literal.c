// A compound literal is read after its block.
// with BUG: refuted
// says: after its lifetime
// unconfirmed: no sanitizer sees it
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const uint8_t *chosen = (uint8_t[]){0, 1};
  if (pkt->port == 0) {
    const uint8_t *inner = (uint8_t[]){pkt->data[0], 2};
    pkt->data[1] = inner[0];
    if (BUG)
      chosen = inner;
  }
  return chosen[1] == 1 ? VIG_DROP : VIG_BROADCAST;
}
