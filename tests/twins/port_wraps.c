// Port -1 must not pass for VIG_DROP.
// with BUG: refuted
// says: port
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return vig_forward(pkt->port ? pkt->port - 1 : -BUG);
}
