// A two-byte write starts at the frame's last byte.
// with BUG: refuted
// says: writes 2 byte(s)
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint16_t zero = 0;
  memcpy(pkt->data + pkt->len - 2 + BUG, &zero, 2);
  return VIG_BROADCAST;
}
