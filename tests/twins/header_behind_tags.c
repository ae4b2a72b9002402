// A second VLAN tag gets a packet past the filter.
// with BUG: refuted
// says: telnet is dropped
#include <vigil/nf.h>

static unsigned word(const uint8_t *bytes) { return bytes[0] << 8 | bytes[1]; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  unsigned at = 12;
  for (int tags = 0; tags < 2 - BUG && at + 6 <= pkt->len; tags++)
    if (word(pkt->data + at) == 0x8100 || word(pkt->data + at) == 0x88a8)
      at += 4;
  if (word(pkt->data + at) != 0x0800 || at + 22 > pkt->len)
    return VIG_BROADCAST;
  unsigned tcp = at + 2 + (pkt->data[at + 2] & 15) * 4;
  return tcp + 4 <= pkt->len && word(pkt->data + tcp + 2) == 23 ? VIG_DROP : VIG_BROADCAST;
}

/* spec
if pkt.tcp.dst_port == 23:
    assert out.dropped, "telnet is dropped"
*/
