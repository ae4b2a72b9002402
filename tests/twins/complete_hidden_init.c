// Start-up sends a frame that the spec does not state.
// with BUG: refuted
// says: another number of frames
#include <vigil/nf.h>

bool nf_init(vig_time now) {
  static const uint8_t hello[14] = {1};
  if (BUG)
    vig_emit(0, hello, sizeof hello);
  return true;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
COMPLETE = True
return DROP
*/
