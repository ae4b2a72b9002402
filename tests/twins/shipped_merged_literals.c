// The linker may store one string in the tail of another.
// with BUG: refuted
// says: it floods
// unconfirmed: the native run lays its objects out otherwise
#include <vigil/nf.h>

static bool same(const char *volatile a, const char *volatile b) { return a == b; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return BUG && same(&"abc"[1], "bc") ? VIG_DROP : VIG_BROADCAST;
}

/* spec
assert not out.dropped, "it floods"
*/
