// A one-way door. Frames from the inside (port 0) go out by port 1. A frame from any other port
// comes in only if its destination has lately sent something.
#include <string.h>
#include <vigil/nf.h>

typedef struct {
  uint8_t bytes[6];
} mac;

// NF_CONFIG(name, type, default, least, most)
NF_CONFIG(TIMEOUT, vig_time, 60 * VIG_SECOND, 1, 86400 * VIG_SECOND);
NF_CONFIG(CAPACITY, uint32_t, 1024, 1, 65536);

// NF_STATE(name, kind, capacity, key type, value type)
NF_STATE(talkers, emap, CAPACITY, mac, bool);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  mac dst, src;
  memcpy(&dst, pkt->data, sizeof dst);
  memcpy(&src, pkt->data + 6, sizeof src);

  emap_expire(talkers, now - TIMEOUT);
  if (pkt->port == 0) {
    const bool seen = true;
    emap_put(talkers, &src, &seen, now);
    return vig_forward(1);
  }
  return emap_has(talkers, &dst) ? vig_forward(0) : VIG_DROP;
}
