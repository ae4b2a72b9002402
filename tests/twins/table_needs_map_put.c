// A precondition of map_put: the value must be within the bounds.
// with BUG: refuted
// says: map_put: the value must be within the bounds
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, map, 4, uint8_t, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  map_put(t, pkt->data, &(uint16_t){pkt->port + BUG});
  return VIG_DROP;
}
