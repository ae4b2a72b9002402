// A key has padding, which would be hashed.
// with BUG: not proved
// says: padding
#include <vigil/nf.h>

typedef struct {
  uint8_t kind[2 - BUG];
  uint16_t port;
} key;

NF_STATE(seen, emap, 8, key, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
