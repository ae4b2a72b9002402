// A timer sends a frame without the field that the spec sets.
// with BUG: refuted
// says: other bytes
#include <vigil/nf.h>

void nf_tick(vig_time now) {
  uint8_t hello[14] = {[13] = BUG ? 0 : 7};
  vig_emit(0, hello, sizeof hello);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
def nf_tick():
    hello = frame(bytes(14))
    hello.ether_type = 7
    emit(0, hello)
*/
