// One bit-field of a key is never set.
// with BUG: refuted
// says: byte 0 of `key`, which was never initialised
#include <vigil/nf.h>

typedef struct {
  uint8_t kind : 7, urgent : 1;
} class_key;

NF_STATE(classes, emap, 8, class_key, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  class_key key;
  key.kind = pkt->data[0] & 127;
  if (!BUG)
    key.urgent = 0;
  return emap_has(classes, &key) ? VIG_DROP : VIG_BROADCAST;
}
