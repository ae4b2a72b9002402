// The wrong byte is taken for the hop limit.
// with BUG: refuted
// says: ip6.hop_limit
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->len < 54 || pkt->data[21] == 0)
    return VIG_DROP;
  pkt->data[21 - BUG]--;
  return vig_forward(1);
}

/* spec
if pkt.ether_type == ETHER_TYPE_IPV6 and pkt.ip6.hop_limit:
    pkt.ip6.next_proto_id = ...
    pkt.ip6.hop_limit -= 1
    return 1, pkt
*/
