// A step takes its arguments in other registers than the host gives them.
// with BUG: not proved
// says: nf_control has the wrong type
#include <vigil/nf.h>

#if BUG
__attribute__((ms_abi))
#endif
void control(const vig_message *msg, vig_time now) __asm__("nf_control");

void control(const vig_message *msg, vig_time now) {
  if (msg->len)
    vig_log(msg->data, 1);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }
