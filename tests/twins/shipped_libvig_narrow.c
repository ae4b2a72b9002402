// A forged prototype leaves the top of libVig's length undefined.
// with BUG: refuted
// says: `vig_log` as a function of another type
// unconfirmed: no sanitizer checks a direct call
#include <vigil/nf.h>

#if BUG
void record(const void *bytes, uint32_t length) __asm__("vig_log");
#else
#define record vig_log
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  record(pkt->data, 6);
  return VIG_DROP;
}
