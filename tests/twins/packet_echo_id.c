// Changes an echo's id, and may leave a message of nothing but zeros, which is not valid.
// with BUG: refuted
// says: the checksum must stay valid
#include <vigil/nf.h>

NF_CONFIG(ID, uint16_t, 7, 0, UINT16_MAX);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.l4_kind != VIG_L4_ICMP)
    return VIG_DROP;
  vig_icmp_header *icmp = (vig_icmp_header *)(pkt->data + at.l4);
  uint16_t checksum = vig_checksum_update16(vig_load16(icmp->checksum), vig_load16(icmp->id), ID);
  vig_store16(icmp->checksum, BUG ? checksum : vig_checksum_nonzero(checksum));
  vig_store16(icmp->id, ID);
  return vig_forward(1);
}

/* spec
if pkt.icmp.checksum_ok:
    assert out.pkt.icmp.checksum_ok, "the checksum must stay valid"
    assert out.pkt.icmp.id == ID
*/
