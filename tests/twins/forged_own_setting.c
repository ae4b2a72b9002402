// The NF defines PORTS itself, to pass for a larger box.
// with BUG: not proved
// says: keeps for its declarations
#include <vigil/nf.h>

#if BUG
const uint16_t PORTS = 64;
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return vig_forward(PORTS - 1); }
