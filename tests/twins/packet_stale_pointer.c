// Pushes a VLAN tag, through a pointer from before the frame grew.
// with BUG: refuted
// says: pkt->data after its lifetime
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t *before = pkt->data;
  if (!vig_packet_grow_front(pkt, sizeof(vig_vlan_header)))
    return VIG_DROP;
  memmove(pkt->data, BUG ? before : pkt->data + 4, 12);
  vig_store16(pkt->data + 12, VIG_ETHER_TYPE_VLAN);
  vig_store16(pkt->data + 14, 5);
  return vig_forward(1);
}

/* spec
assume(pkt.len <= 9212)
assert out.pkt.vlan.id == 5
return 1, pkt.data[:12] + b"\x81\0\0\5" + pkt.data[12:]
*/
