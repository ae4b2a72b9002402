// A helper writes to a const local.
// with BUG: refuted
// says: which is constant
// unconfirmed: no sanitizer sees it
#include <string.h>
#include <vigil/nf.h>

struct wide {
  uint64_t words[4];
};

static struct wide make(uint8_t first) {
  struct wide made = {{first}};
  return made;
}

static void clear(const void *bytes) { memset((void *)bytes, 0, 8); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const struct wide fixed = make(pkt->data[0]);
  struct wide loose = fixed;
  clear(BUG ? &fixed : &loose);
  return fixed.words[0] == loose.words[0] ? VIG_DROP : VIG_BROADCAST;
}
