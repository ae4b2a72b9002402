// An IEEE 802.1D bridge: remembers the port behind each source address, and floods the unknown.
#include <string.h>
#include <vigil/nf.h>

typedef struct {
  uint8_t bytes[6];
} mac;

enum { NOWHERE = -1 }; // the port of a static entry that filters its address

NF_CONFIG(EXP_TIME, vig_time, 300 * VIG_SECOND, 1, 1000000 * VIG_SECOND);
NF_CONFIG(CAPACITY, uint32_t, 65536, 1, 16777216);
NF_CONFIG(STATIC_CAPACITY, uint32_t, 4096, 0, 16777216);
NF_STATE(mac_table, emap, CAPACITY, mac, uint16_t, 0, PORTS - 1);
NF_EXPORT_STATE(mac_table, macTable);
NF_STATE(statics, map, STATIC_CAPACITY, mac, int16_t, NOWHERE, PORTS - 1);
NF_LOAD(statics);
NF_COUNTER(flooded);
NF_COUNTER(filtered);
NF_COUNTER(table_full);
NF_COUNTER(link_local);
NF_COUNTER(blocked);

static bool is_group(const mac *address) { return address->bytes[0] & 1; }

// 01:80:C2:00:00:00 to 0F: spanning tree, pause, LACP, 802.1X, LLDP and the like.
static bool is_link_local(const mac *address) {
  return vig_load48(address->bytes) >> 4 == 0x0180c200000;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  mac dst, src;
  memcpy(&dst, pkt->data, sizeof dst);
  memcpy(&src, pkt->data + sizeof dst, sizeof src);

  emap_expire(mac_table, now - EXP_TIME);
  // A learnt group address would draw every broadcast to one port.
  if (!is_group(&src) && !emap_put(mac_table, &src, &pkt->port, now))
    vig_count(table_full);

  if (is_link_local(&dst))
    return vig_drop(link_local);
  int16_t out;
  if (!map_get(statics, &dst, &out) && !emap_get(mac_table, &dst, &out)) {
    vig_count(flooded);
    return VIG_BROADCAST;
  }
  if (out == NOWHERE)
    return vig_drop(blocked);
  if (out == pkt->port)
    return vig_drop(filtered);
  return vig_forward(out);
}

void nf_prefetch(const vig_packet *pkt) {
  emap_prefetch(mac_table, pkt->data + sizeof(mac), true);
  emap_prefetch(mac_table, pkt->data, false);
}
