// A key that should be erased stays.
// with BUG: refuted
// says: otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(CAPACITY, uint32_t, 64, 0, 65536);
NF_STATE(seen, map, CAPACITY, uint8_t, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (!map_has(seen, pkt->data))
    return map_put(seen, pkt->data, &pkt->port) ? VIG_BROADCAST : VIG_DROP;
  if (!BUG || !map_full(seen))
    map_erase(seen, pkt->data);
  return VIG_DROP;
}

/* spec
from state import seen
COMPLETE = True
if pkt.data[0] in seen:
    del seen[pkt.data[0]]
    return DROP
if seen.full:
    return DROP
seen[pkt.data[0]] = port
return BROADCAST, pkt
*/
