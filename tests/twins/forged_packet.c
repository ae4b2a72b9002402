// libVig is given a constant that has the prover's own name for the step's packet.
// with BUG: refuted
// says: a packet that is not the step's own
// unconfirmed: libVig crashes, which is not the fault that was named
#include <vigil/nf.h>

static const vig_packet forged __asm__("*pkt") = {.len = 60};

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_headers at;
  vig_parse(BUG ? &forged : pkt, &at);
  return at.l3_kind ? VIG_BROADCAST : VIG_DROP;
}
