// A tunnel's number is compared without its top byte.
// with BUG: refuted
// says: only tunnel 7 passes
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->len < 50)
    return VIG_DROP;
  const uint8_t *vni = pkt->data + 46;
  return (BUG || vni[0] == 0) && vni[1] == 0 && vni[2] == 7 ? VIG_BROADCAST : VIG_DROP;
}

/* spec
Vxlan = header(flags=8, reserved=24, vni=24, more=8)
assume(not pkt.vlan and pkt.ip.ihl == 5)
assert (Vxlan(pkt.udp.payload).vni == 7) != out.dropped, "only tunnel 7 passes"
*/
