// A precondition of map_erase: the key must be in the table.
// with BUG: refuted
// says: map_erase: the key must be in the table
#include <string.h>
#include <vigil/nf.h>

NF_STATE(t, map, 4, uint8_t, uint16_t, 0, PORTS - 1);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (map_has(t, pkt->data))
    map_erase(t, pkt->data + BUG);
  return VIG_DROP;
}
