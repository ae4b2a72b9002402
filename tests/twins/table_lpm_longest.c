// A new route does not win over a longer one.
// with BUG: refuted
// says: the assertion
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(routes, lpm, CAPACITY, uint16_t, 0, PORTS - 1);
NF_LOAD(routes);

bool nf_init(vig_time now) {
  uint16_t port = 1;
  if (!lpm_add(routes, 0x0a000001, 32 - 8 * BUG, &port))
    return true;
  return lpm_lookup(routes, 0x0a000001, &port) && port == 1;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
def nf_init():
    assert out.started
*/
