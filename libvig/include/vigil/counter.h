// Named counters. They are write-only, so they cannot change what an NF does.
#ifndef VIGIL_COUNTER_H
#define VIGIL_COUNTER_H

#include <vigil/types.h>

typedef struct {
  uint64_t total;
} vig_counter;

// Adds `amount`, modulo 2^64.
void vig_count_add(vig_counter *counter, uint64_t amount);

static inline void vig_count(vig_counter *counter) { vig_count_add(counter, 1); }

#endif
