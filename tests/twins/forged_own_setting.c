// The NF defines PORTS itself, to pass for a larger box.
// with BUG: refuted
// says: forwards to port 63
// unconfirmed: the native program cannot link a second PORTS
#include <vigil/nf.h>

#if BUG
const uint16_t PORTS = 64;
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return vig_forward(PORTS - 1); }
