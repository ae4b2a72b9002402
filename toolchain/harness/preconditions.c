// Checks libVig's preconditions on frames and records. The linker's --wrap sends calls here.
#include "harness.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
WRAP(vig_emit);
WRAP(vig_log);

void __wrap_vig_emit(uint64_t port, const void *frame, size_t length) {
  need(port < PORTS, "vig_emit is given a port that does not exist");
  need(length >= VIG_MIN_FRAME && length <= VIG_MAX_FRAME, "vig_emit is given a wrong length");
  need(vig_sent.frame_count < VIG_MAX_EMITS, "vig_emit is called too often");
  __real_vig_emit(port, frame, length);
}

void __wrap_vig_log(const void *record, size_t length) {
  need(length >= 1 && length <= VIG_MAX_RECORD, "vig_log is given a wrong length");
  need(vig_sent.record_count < VIG_MAX_LOGS, "vig_log is called too often");
  __real_vig_log(record, length);
}
// NOLINTEND(bugprone-reserved-identifier)
