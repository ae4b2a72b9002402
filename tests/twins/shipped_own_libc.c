// The NF's own memcmp must be what is proved.
// with BUG: refuted
// says: equal addresses drop
// unconfirmed: the native program's own checks call the NF's memcmp
#include <string.h>
#include <vigil/nf.h>

#if BUG
int memcmp(const void *a, const void *b, size_t size) { return 1; }
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  int (*volatile compare)(const void *, const void *, size_t) = memcmp;
  return compare(pkt->data, pkt->data + 6, 6) ? VIG_BROADCAST : VIG_DROP;
}

/* spec
assert out.dropped == (pkt.src_mac == pkt.dst_mac), "equal addresses drop"
*/
