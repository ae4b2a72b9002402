// A NAT remembers the address that it wrote, and not the one that came.
// with BUG: refuted
// says: leaves flows otherwise
#include <string.h>
#include <vigil/nf.h>

typedef struct __attribute__((packed)) {
  uint8_t src_ip[4], dst_ip[4], src_port[2], dst_port[2], protocol;
} flow;

NF_STATE(flows, emap, 64, flow, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t *ip = pkt->data + 14;
  if (pkt->len < 42)
    return VIG_DROP;
  flow key = {.protocol = ip[9]};
  if (BUG)
    memset(ip + 12, 1, 4);
  memcpy(&key, ip + 12, 12);
  memset(ip + 12, 1, 4);
  emap_put(flows, &key, &pkt->port, now);
  return vig_forward(1);
}

/* spec
from state import flows
assume(not pkt.vlan and pkt.ip.ihl == 5 and pkt.flow)
flow = pkt.flow
pkt.ip.src = address("1.1.1.1")
flows[flow] = (port, now)
return 1, pkt
*/
