// A NAT whose replies are let in by the mapping next to theirs.
// with BUG: refuted
// says: the NF leaves flows otherwise than the spec
#include <string.h>
#include <vigil/nf.h>

typedef struct {
  vig_ipv4_addr address;
  uint32_t port;
} endpoint;

NF_CONFIG(CAPACITY, uint32_t, 1024, 1, 60000);
NF_CONFIG(TIMEOUT, vig_time, 1000000000, 1, 1000000000000);
NF_STATE(flows, indexed_emap, CAPACITY, endpoint, uint8_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->len < 20)
    return VIG_DROP;
  emap_expire(flows, now - TIMEOUT);
  uint16_t wire;
  uint8_t unused = 0;
  endpoint inside;
  memcpy(&wire, pkt->data + 18, 2);
  if (pkt->port == 0) {
    memcpy(&inside.address, pkt->data + 14, 4);
    inside.port = wire;
    if (!emap_put(flows, &inside, &unused, now))
      return VIG_DROP;
    wire = 1024 + emap_index(flows, &inside);
  } else {
    if (!emap_at(flows, (uint64_t)wire - 1024 + BUG, &inside, &unused))
      return VIG_DROP;
    emap_refresh(flows, &inside, now);
    memcpy(pkt->data + 14, &inside.address, 4);
    wire = inside.port;
  }
  memcpy(pkt->data + 18, &wire, 2);
  return vig_forward(pkt->port == 0);
}

/* spec
from state import flows
COMPLETE = True
invariant(all(inside.port < 65536 for inside in flows))
if pkt.len < 20:
    return DROP
flows.expireOlder(now - TIMEOUT)
wire = int.from_bytes(pkt.data[18:20], "little")
if port == 0:
    inside = (int.from_bytes(pkt.data[14:18], "little"), wire)
    flows[inside] = (0, now)
    if inside not in flows:
        return DROP
    pkt.data[18:20] = (1024 + flows.index(inside)).to_bytes(2, "little")
    return 1, pkt
if not flows.has_index(wire - 1024):
    return DROP
inside = flows.key_at(wire - 1024)
flows[inside] = (flows[inside], now)
pkt.data[14:18] = inside.address.to_bytes(4, "little")
pkt.data[18:20] = inside.port.to_bytes(2, "little")
return 0, pkt
*/
