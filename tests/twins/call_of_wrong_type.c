// A function is called through a pointer of another type.
// with BUG: refuted
// says: type
#include <vigil/nf.h>

static int narrow(int number) { return number & 1; }
static int wide(long number) { return number & 1; }

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  int (*volatile test)(long) = BUG ? (int (*)(long))(void *)narrow : wide;
  return test(pkt->len) ? VIG_DROP : VIG_BROADCAST;
}
