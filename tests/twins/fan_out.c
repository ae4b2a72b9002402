// A fan-out misses the last of 64 ports.
// with BUG: refuted
// says: another number of frames
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  for (unsigned port = 0; port < PORTS && port < 64 - BUG; port++)
    if (port != pkt->port)
      vig_emit(port, pkt->data, pkt->len);
  return VIG_DROP;
}

/* spec
COMPLETE = True
for other in range(PORTS):
    if other != port:
        emit(other, pkt)
return DROP
*/
