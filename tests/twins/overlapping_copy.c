// memcpy moves bytes onto themselves.
// with BUG: refuted
// says: overlap
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  size_t length = 4 + pkt->data[13] % 4;
  if (BUG)
    memcpy(pkt->data + 4, pkt->data, length);
  else
    memmove(pkt->data + 4, pkt->data, length);
  return VIG_BROADCAST;
}
