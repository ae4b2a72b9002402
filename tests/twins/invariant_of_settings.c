// A false invariant would make every claim hold.
// with BUG: refuted
// says: after start-up
#include <vigil/nf.h>

NF_CONFIG(LOW, uint8_t, 1, 0, 9);
NF_CONFIG(HIGH, uint8_t, 5, 0, 9);

bool nf_init(vig_time now) { return BUG || LOW < HIGH; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return pkt->len % (HIGH - LOW) ? VIG_DROP : VIG_BROADCAST;
}

/* spec
invariant(LOW < HIGH)
*/
