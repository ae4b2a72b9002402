// A fan-out runs one port too far.
// with BUG: refuted
// says: the port must exist
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  for (unsigned port = 1; port < PORTS + 0u + BUG && port < 4; port++)
    vig_emit(port, pkt->data, pkt->len);
  return VIG_DROP;
}
