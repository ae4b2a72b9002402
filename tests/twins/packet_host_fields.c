// Goes by where the host has put the frame.
// with BUG: refuted
// says: never initialised
// unconfirmed: a real host sets these fields, so no sanitizer objects
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return (BUG ? pkt->host_offset : pkt->len) > 100 ? vig_forward(1) : VIG_DROP;
}
