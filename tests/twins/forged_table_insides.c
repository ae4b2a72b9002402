// The NF reaches into a table, behind its contract.
// with BUG: refuted
// says: the inside of `seen`
// unconfirmed: no sanitizer sees it
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (BUG)
    seen->table.state->cutoff = now;
  return VIG_DROP;
}
