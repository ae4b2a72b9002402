// A setting is declared again, wider than it is.
// with BUG: refuted
// says: at offset 2 of `PORTS`
#include <vigil/nf.h>

extern const uint16_t ports[1 + BUG] __asm__("vig_setting_PORTS");

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return ports[BUG] ? VIG_DROP : VIG_BROADCAST;
}
