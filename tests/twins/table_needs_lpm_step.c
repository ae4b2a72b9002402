// A precondition of lpm_add: nf_process may not add routes.
// with BUG: refuted
// says: lpm_add: nf_process may not add routes
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, lpm, 4, int8_t, -3, 3);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG)
    lpm_add(t, 0, 0, &(int8_t){0});
  return VIG_DROP;
}
