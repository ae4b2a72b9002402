// libVig is called with its arguments in other registers.
// with BUG: refuted
// says: `vig_log` as a function of another type
// unconfirmed: no sanitizer checks a direct call
#include <vigil/nf.h>

#if BUG
__attribute__((ms_abi))
#endif
void record(const void *bytes, size_t length) __asm__("vig_log");

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  record(pkt->data, 6);
  return VIG_DROP;
}
