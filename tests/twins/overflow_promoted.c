// Two 16-bit numbers are multiplied as ints.
// with BUG: refuted
// says: overflow
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint16_t a, b;
  memcpy(&a, pkt->data, 2);
  memcpy(&b, pkt->data + 2, 2);
  uint32_t product = BUG ? (uint32_t)(a * b) : (uint32_t)a * b;
  return product & 1 ? VIG_DROP : VIG_BROADCAST;
}
