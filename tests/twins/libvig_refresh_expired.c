// A key expires between its look-up and its refresh.
// with BUG: refuted
// says: the key must be in the table
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (!BUG)
    emap_expire(seen, now - 10);
  bool known = emap_has(seen, pkt->data);
  emap_expire(seen, now - 10);
  if (known)
    emap_refresh(seen, pkt->data, now);
  return VIG_DROP;
}
