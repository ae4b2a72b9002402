// A member is left out, though each key still goes to one that the spec names.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_STATE(ring, maglev, 3, uint16_t);

bool nf_init(vig_time now) {
  maglev_build(ring, (uint64_t[]){11, 22, 33}, 3 - BUG);
  return true;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
from state import ring

def nf_init():
    ring.fill([11, 22, 33])
*/
