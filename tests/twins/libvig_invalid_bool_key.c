// A key of one bool is given a third value, which no count of keys allows.
// with BUG: refuted
// says: a bool that is neither true nor false
// unconfirmed: libVig copies keys as bytes, so no sanitizer sees it
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, bool, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t no = 0, yes = 1, other = 1 + BUG;
  if (emap_has(seen, &no) && emap_has(seen, &yes) && !emap_has(seen, &other))
    return vig_forward(PORTS);
  return VIG_DROP;
}
