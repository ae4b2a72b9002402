// A learning bridge: remembers the port behind each source address, and floods the unknown.
#include <string.h>
#include <vigil/nf.h>

typedef struct {
  uint8_t bytes[6];
} mac;

NF_CONFIG(EXP_TIME, vig_time, 300 * VIG_SECOND, 1, 1000000 * VIG_SECOND);
NF_CONFIG(CAPACITY, uint32_t, 65536, 1, 16777216);
NF_STATE(mac_table, emap, CAPACITY, mac, uint16_t, 0, PORTS - 1);
NF_EXPORT_STATE(mac_table, macTable);
NF_COUNTER(flooded);
NF_COUNTER(filtered);
NF_COUNTER(table_full);

static bool is_group(const mac *address) { return address->bytes[0] & 1; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  mac dst, src;
  memcpy(&dst, pkt->data, sizeof dst);
  memcpy(&src, pkt->data + sizeof dst, sizeof src);

  emap_expire(mac_table, now - EXP_TIME);
  // A learnt group address would draw every broadcast to one port.
  if (!is_group(&src) && !emap_put(mac_table, &src, &pkt->port, now))
    vig_count(table_full);

  uint16_t out;
  if (!emap_get(mac_table, &dst, &out)) {
    vig_count(flooded);
    return VIG_BROADCAST;
  }
  if (out == pkt->port) {
    vig_count(filtered);
    return VIG_DROP;
  }
  return vig_forward(out);
}
