// Reads the first byte of a payload, which may be padding.
// with BUG: refuted
// says: the NF's verdict is not the one in the spec
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.l4_kind != VIG_L4_TCP || at.payload == (BUG ? pkt->len : at.end))
    return VIG_DROP;
  return pkt->data[at.payload] == 22 ? vig_forward(1) : VIG_DROP;
}

/* spec
COMPLETE = True
for tcp in (pkt.tcp, pkt.ip6.tcp):
    if tcp and tcp.payload and tcp.payload[0] == 22:
        return 1, pkt
return DROP
*/
