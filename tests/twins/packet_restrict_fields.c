// A resize changes a length that a restrict pointer promises to be alone in reaching.
// with BUG: not proved
// says: restrict
#include <vigil/nf.h>

#if BUG
#define ALONE restrict
#else
#define ALONE
#endif

static uint8_t last_after_cut(const vig_packet *ALONE seen, vig_packet *pkt) {
  if (seen->len < 1000 || !vig_packet_shrink_back(pkt, 900))
    return 0;
  return seen->data[seen->len - 1];
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return last_after_cut(pkt, pkt) ? VIG_BROADCAST : VIG_DROP;
}
