// A function takes a table's symbol, so the shipped NF would give libVig its own code.
// with BUG: not proved
// says: keeps for its declarations
#include <vigil/nf.h>

NF_STATE(seen, emap, 8, uint16_t, uint8_t);

#if BUG
void code(void) __asm__("vig_state_seen");
void code(void) {}
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return emap_has(seen, &pkt->len) ? VIG_BROADCAST : VIG_DROP;
}
