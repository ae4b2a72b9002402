// Building a table again may move a key.
// with BUG: refuted
// says: the assertion
#include <string.h>
#include <vigil/nf.h>

NF_STATE(ring, maglev, 3, uint16_t);

bool nf_init(vig_time now) {
  uint32_t first = 0, second = 0;
  maglev_build(ring, (uint64_t[]){11, 22}, 2);
  maglev_pick(ring, &(uint16_t){5}, &first);
  if (BUG)
    maglev_build(ring, (uint64_t[]){11, 22, 33}, 3);
  return maglev_pick(ring, &(uint16_t){5}, &second) && first == second;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
def nf_init():
    assert out.started
*/
