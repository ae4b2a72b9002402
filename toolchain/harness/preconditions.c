// Checks libVig's preconditions on the real tables. The linker's --wrap sends calls here.
#include "harness.h"

#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(emap_expire);
WRAP(emap_put);
WRAP(emap_refresh);
WRAP(emap_erase);
WRAP(vig_emit);
WRAP(vig_log);

enum { MOST_TABLES = 256 };

static struct {
  vig_number least, most;
  const vig_emap *table;
  bool is_signed;
} bounds[MOST_TABLES];
static size_t bounded;

void bound_values(const vig_emap *table, vig_number least, vig_number most, bool is_signed) {
  if (bounded < MOST_TABLES)
    bounds[bounded++] = (__typeof__(bounds[0])){least, most, table, is_signed};
}

static void need(bool holds, const char *what) {
  if (in_step && !holds)
    fault(what);
}

static bool within_bounds(const vig_emap *table, const uint8_t *value) {
  for (size_t at = 0; at < bounded; at++)
    if (bounds[at].table == table) {
      vig_number number = bounds[at].is_signed && value[table->table.value_size - 1] >= 128 ? -1 : 0;
      memcpy(&number, value, table->table.value_size);
      return bounds[at].least <= number && number <= bounds[at].most;
    }
  return true;
}

void __wrap_emap_expire(const vig_emap *table, vig_time cutoff) {
  need(cutoff <= step_time, "emap_expire is given a cutoff after now");
  __real_emap_expire(table, cutoff);
}

bool __wrap_emap_put(const vig_emap *table, const void *key, const void *value, vig_time now) {
  need(now == step_time, "emap_put is given a stamp that is not now");
  need(within_bounds(table, value), "emap_put is given a value outside the declared bounds");
  return __real_emap_put(table, key, value, now);
}

void __wrap_emap_refresh(const vig_emap *table, const void *key, vig_time now) {
  need(now == step_time, "emap_refresh is given a stamp that is not now");
  need(emap_has(table, key), "emap_refresh is given a key that is not there");
  __real_emap_refresh(table, key, now);
}

void __wrap_emap_erase(const vig_emap *table, const void *key) {
  need(emap_has(table, key), "emap_erase is given a key that is not there");
  __real_emap_erase(table, key);
}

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
