// Two addresses of one /24 need not have the same route.
// with BUG: refuted
// says: verdict is not the one in the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(routes, lpm, CAPACITY, uint16_t, 0, PORTS - 1);
NF_LOAD(routes);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint16_t first, second;
  if (!lpm_lookup(routes, 0x0a000001, &first) || !lpm_lookup(routes, 0x0a000001 + BUG, &second))
    return VIG_DROP;
  return first == second ? VIG_DROP : VIG_BROADCAST;
}

/* spec
return DROP
*/
