#include <vigil/counter.h>

void vig_count_add(vig_counter *counter, uint64_t amount) { counter->total += amount; }
