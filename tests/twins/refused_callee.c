// A function from outside decides the verdict.
// with BUG: not proved
// says: rand
#include <vigil/nf.h>

int rand(void);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return (BUG ? rand() : pkt->len) & 1 ? VIG_DROP : VIG_BROADCAST;
}
