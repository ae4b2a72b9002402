// A false promise must not hide a null pointer.
// with BUG: refuted
// says: null
#include <vigil/nf.h>

__attribute__((nonnull)) static bool given(const uint8_t *bytes) { return *bytes; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return given(BUG && pkt->len == 99 ? NULL : pkt->data) ? VIG_DROP : VIG_BROADCAST;
}
