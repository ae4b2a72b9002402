// A pointer is relative to a segment register.
// with BUG: not proved
// says: addrspace
#include <string.h>
#include <vigil/nf.h>

#if BUG
#define SPACE __attribute__((address_space(257)))
#else
#define SPACE
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const SPACE uint8_t *first;
  memcpy(&first, &pkt->data, sizeof first);
  return *first ? VIG_DROP : VIG_BROADCAST;
}
