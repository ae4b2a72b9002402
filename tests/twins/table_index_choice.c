// A new key may get any free index, the last one too.
// with BUG: refuted
// says: forwards to port
#include <string.h>
#include <vigil/nf.h>

NF_STATE(flows, indexed_emap, PORTS + BUG, uint8_t, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (emap_has(flows, pkt->data) || !emap_put(flows, pkt->data, pkt->data, now))
    return VIG_DROP;
  return vig_forward(emap_index(flows, pkt->data));
}
