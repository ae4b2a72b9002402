// A table is built from other ids than those that were loaded.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(N, uint32_t, 3, 0, 16);
NF_STATE(r, maglev, N, uint8_t);
NF_STATE(l, list, N, uint64_t);
NF_LOAD(l);

bool nf_init(vig_time now) {
  uint64_t ids[16] = {0};
  for (uint32_t i = 0; i < 16 && i < vector_length(l); i++)
    vector_get(l, i, ids + i);
  if (BUG)
    ids[1] ^= ids[1] > 9;
  maglev_build(r, ids, vector_length(l));
  return true;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
from state import r, l
def nf_init():
    r.fill(l)
*/
