// A precondition of maglev_build: nf_process may not build.
// with BUG: refuted
// says: maglev_build: nf_process may not build
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, maglev, 2, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG)
    maglev_build(t, (uint64_t[]){1}, 1);
  return VIG_DROP;
}
