// A pointer is made from the frame's bytes.
// with BUG: not proved
// says: a pointer from an integer
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uintptr_t address;
  memcpy(&address, pkt->data, sizeof address);
  const uint8_t *byte = BUG ? (const uint8_t *)address : pkt->data;
  return *byte ? VIG_DROP : VIG_BROADCAST;
}
