// A key is read from the frame's last bytes, and beyond.
// with BUG: refuted
// says: at offset 11 of pkt->data
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint32_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return emap_has(seen, pkt->data + 10 + BUG) ? VIG_DROP : VIG_BROADCAST;
}
