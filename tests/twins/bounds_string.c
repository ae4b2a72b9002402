// strlen runs off a frame that has no zero.
// with BUG: refuted
// says: at offset 8 of `name`
#include <string.h>
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  char name[8];
  memcpy(name, pkt->data, sizeof name);
  if (!BUG)
    name[7] = 0;
  return strlen(name) > 3 ? VIG_DROP : VIG_BROADCAST;
}
