// `in` must look for a string of bytes, and not for one byte.
// with BUG: refuted
// says: the mark is gone
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  for (int at = 0; at < 12 - BUG; at++)
    if (pkt->data[at] == 'o' && pkt->data[at + 1] == 'k')
      return VIG_DROP;
  return VIG_BROADCAST;
}

/* spec
if not out.dropped:
    assert b"ok" not in out.pkt.data[:13], "the mark is gone"
*/
