// A bound on one table must hold while another table is empty.
// with BUG: refuted
// says: after this step
#include <vigil/nf.h>

typedef struct {
  uint8_t tokens, kind;
} bucket;
typedef struct {
  uint8_t strikes, reason;
} ban;

NF_STATE(buckets, emap, 8, uint8_t, bucket);
NF_STATE(bans, emap, 0, uint8_t, ban);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  bucket fresh = {10 + BUG, 0};
  emap_put(buckets, pkt->data, &fresh, now);
  return VIG_DROP;
}

/* spec
invariant(tokens <= 10 and strikes <= 3)
*/
