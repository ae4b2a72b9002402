// A refill is not capped at the burst.
// with BUG: refuted
// says: after this step
#include <vigil/nf.h>

typedef struct {
  uint64_t tokens;
  vig_time last;
} bucket;

NF_CONFIG(RATE, uint64_t, 10, 1, 1000000);
NF_CONFIG(BURST, uint64_t, 10000, 1, 1000000000);
NF_STATE(buckets, emap, 64, uint8_t, bucket);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  bucket b = {BURST, now};
  emap_get(buckets, pkt->data, &b);
  uint64_t idle = now - b.last;
  b.tokens = idle >= BURST ? BURST : b.tokens + idle * RATE;
  if (!BUG && b.tokens > BURST)
    b.tokens = BURST;
  bool passes = b.tokens >= pkt->len;
  b = (bucket){b.tokens - (passes ? pkt->len : 0), now};
  return emap_put(buckets, pkt->data, &b, now) && passes ? VIG_BROADCAST : VIG_DROP;
}

/* spec
from state import buckets
key = pkt.data[0]
tokens = BURST
if key in buckets:
    tokens = min(BURST, buckets[key].tokens + (now - buckets[key].last) * RATE)
passes = tokens >= pkt.len
buckets[key] = ((tokens - pkt.len if passes else tokens, now), now)
assert out.dropped != (passes and key in buckets)
invariant(tokens <= BURST and 0 <= last <= now)
*/
