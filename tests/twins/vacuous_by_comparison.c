// The only claim needs long strings to be both equal and not.
// with BUG: not proved
// says: no packet reaches any claim
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  pkt->data[13] = 1;
  return VIG_BROADCAST;
}

/* spec
if out.pkt.data == pkt.data and pkt.data[13] == 1 + BUG:
    assert not out.dropped
*/
