// Passes frames through unchanged: port 0 to port 1, and every other port to port 0.
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return vig_forward(pkt->port == 0 ? 1 : 0);
}
