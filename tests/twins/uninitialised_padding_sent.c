// A struct's padding is copied into the frame.
// with BUG: refuted
// says: byte 1 of pkt->data, which was never initialised
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  struct {
    uint8_t kind;
    uint16_t port;
  } tag;
  if (!BUG)
    memset(&tag, 0, sizeof tag);
  tag.kind = 1;
  tag.port = pkt->port;
  memcpy(pkt->data, &tag, sizeof tag);
  return VIG_BROADCAST;
}
