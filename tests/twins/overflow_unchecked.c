// An attribute turns the compiler's overflow checks off.
// with BUG: refuted
// says: overflow
// unconfirmed: the attribute turns the sanitizer off too
#include <vigil/nf.h>

__attribute__((no_sanitize("undefined"))) static vig_time later(vig_time now) {
  return now * (2 + BUG);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return later(now) > 5 ? VIG_DROP : VIG_BROADCAST;
}
