// maglev_build is given fewer ids than it is told.
// with BUG: refuted
// says: which has 16
#include <string.h>
#include <vigil/nf.h>

NF_STATE(ring, maglev, 3, uint16_t);

void nf_tick(vig_time now) {
  uint64_t ids[2] = {1, 2};
  maglev_build(ring, ids, 2 + BUG);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
