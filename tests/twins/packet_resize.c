// Swaps a 3-byte prefix for a 4-byte trailer, or the reverse, and cuts one byte too many.
// with BUG: refuted
// says: the NF sends other bytes than the spec does
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->port == 0) {
    if (!vig_packet_resize(pkt, -3, 4))
      return VIG_DROP;
    vig_store16(pkt->data + pkt->len - 2, 0xbeef);
    return vig_forward(1);
  }
  if (!vig_packet_shrink_back(pkt, BUG && pkt->len == 99 ? 5 : 4) || !vig_packet_grow_front(pkt, 3))
    return VIG_DROP;
  pkt->data[1] = 7;
  return vig_forward(0);
}

/* spec
COMPLETE = True
if port == 0 and pkt.len < 9216:
    return 1, pkt.data[3:] + b"\0\0\xbe\xef"
if port != 0 and pkt.len >= 18:
    return 0, b"\0\7\0" + pkt.data[:-4]
return DROP
*/
