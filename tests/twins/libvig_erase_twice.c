// Two keys that may be equal are both erased.
// with BUG: refuted
// says: the key must be in the table
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const uint8_t *a = pkt->data, *b = pkt->data + 1;
  if (emap_has(seen, a) && emap_has(seen, b) && (BUG || *a != *b)) {
    emap_erase(seen, a);
    emap_erase(seen, b);
  }
  return VIG_DROP;
}
