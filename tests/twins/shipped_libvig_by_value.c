// A struct on the stack is passed where libVig expects a pointer.
// with BUG: refuted
// says: `vig_log` as a function of another type
// unconfirmed: no sanitizer checks a direct call
#include <vigil/nf.h>

typedef struct {
  uint8_t bytes[32];
} block;

#if BUG
void record(block bytes, size_t length) __asm__("vig_log");
#else
#define record(bytes, length) vig_log(&bytes, length)
#endif

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  block zeros = {{0}};
  record(zeros, sizeof zeros);
  return VIG_DROP;
}
