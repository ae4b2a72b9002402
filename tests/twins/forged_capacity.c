// A capacity depends on an address, which differs from run to run.
// with BUG: not proved
// says: the declaration of seen cannot be read
#include <vigil/nf.h>

static const uint8_t anchor;

NF_STATE(seen, emap, BUG ? (uintptr_t)&anchor >> 12 & 255 : 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
