// A free field of a value must not free the other.
// with BUG: refuted
// says: leaves hosts otherwise
#include <vigil/nf.h>

typedef struct {
  uint8_t bytes[6];
} mac;
typedef struct {
  int16_t balance;
  uint16_t port;
} host;

NF_STATE(hosts, emap, 64, mac, host);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  host entry = {BUG ? pkt->data[0] : (int8_t)pkt->data[0], pkt->len};
  emap_put(hosts, pkt->data + 6, &entry, now);
  return VIG_DROP;
}

/* spec
from state import hosts
signed = pkt.data[0] - 256 * (pkt.data[0] > 127)
hosts[pkt.src_mac] = ((signed, ...), now)
*/
