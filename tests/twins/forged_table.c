// A table is used that no NF_STATE declares.
// with BUG: refuted
// says: NF_STATE did not declare
// unconfirmed: libVig crashes, which is not the fault that was named
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

static const vig_emap forged = {{NULL, vig_emap_header, 1, 1}};

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return emap_has(BUG ? &forged : seen, pkt->data) ? VIG_DROP : VIG_BROADCAST;
}
