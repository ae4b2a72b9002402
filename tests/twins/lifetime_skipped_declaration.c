// A variable whose declaration a switch skips is read after its block.
// with BUG: refuted
// says: after its lifetime
// unconfirmed: no sanitizer sees it
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t outer = 0, *chosen = &outer;
  switch (pkt->data[0]) {
    uint8_t inner;
  case 1:
    chosen = &inner;
    *chosen = 3;
    outer = inner;
    break;
  default:
    inner = 4;
    outer = inner;
  }
  return (BUG ? *chosen : outer) == 3 ? VIG_DROP : VIG_BROADCAST;
}
