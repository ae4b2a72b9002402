// One array may begin where another ends.
// with BUG: refuted
// says: it floods
// unconfirmed: the native run lays its objects out otherwise
#include <vigil/nf.h>

static const uint8_t first[4] = {1}, second[4] = {2};
static bool same(const void *volatile a, const void *volatile b) { return a == b; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return BUG && (same(first + 4, second) || same(second + 4, first)) ? VIG_DROP : VIG_BROADCAST;
}

/* spec
assert not out.dropped, "it floods"
*/
