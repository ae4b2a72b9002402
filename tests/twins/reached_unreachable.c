// A switch misses a case.
// with BUG: refuted
// says: unreachable
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  switch (pkt->data[0] % (2 + BUG)) {
  case 0:
    return VIG_DROP;
  case 1:
    return VIG_BROADCAST;
  }
  __builtin_unreachable();
}
