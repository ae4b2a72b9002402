// Checks the tables' preconditions on the real tables. The linker's --wrap sends calls here.
#include "tables.h"

#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
WRAP(map_put);
WRAP(map_erase);
WRAP(emap_expire);
WRAP(emap_put);
WRAP(emap_refresh);
WRAP(emap_erase);
WRAP(emap_stamp);
WRAP(emap_index);
WRAP(emap_at);
WRAP(tmap_expire);
WRAP(tmap_put);
WRAP(tmap_erase);
WRAP(tmap_deadline);
WRAP(tmap_index);
WRAP(tmap_at);
WRAP(pool_expire);
WRAP(pool_take);
WRAP(pool_refresh);
WRAP(pool_release);
WRAP(vector_get);
WRAP(vector_set);
WRAP(vector_append);
WRAP(queue_push);
WRAP(queue_pop);
WRAP(shelf_put);
WRAP(shelf_peek);
WRAP(shelf_get);
WRAP(signatures_get);
WRAP(lpm_add);
WRAP(maglev_build);

static bool admits(const vig_table *table, const uint8_t *value) {
  const declaration *known = declared(table);
  if (known->values == UNBOUNDED)
    return true;
  size_t size = table->value_size;
  vig_number number = known->values == SIGNED && value[size - 1] >= 128 ? -1 : 0;
  for (size_t at = 0; at < size; at++)
    number = number * 256 + value[known->values == BIG_END_FIRST ? at : size - 1 - at];
  return known->least <= number && number <= known->most;
}

static bool apart(const vig_table *table, const void *key, const void *value) {
  uintptr_t first = (uintptr_t)key, second = (uintptr_t)value;
  return first + table->key_size <= second || second + table->value_size <= first;
}

#define NEED_NOW(call, stamp) need((stamp) == step_time, #call " is given a stamp that is not now")
#define NEED_PAST(call, cutoff) need((cutoff) <= step_time, #call " is given a cutoff after now")
#define NEED_KEY(call, there) need(there, #call " is given a key that is not there")
#define NEED_INDEX(call, there) need(there, #call " is given an index that is not there")
#define NEED_APART(call, owner, key, value)                                                        \
  need(apart(&(owner)->table, key, value), #call " is given two outputs that overlap")
#define NEED_BOUNDS(call, owner, value)                                                            \
  need(admits(&(owner)->table, value), #call " is given a value outside the declared bounds")

bool __wrap_map_put(const vig_map *table, const void *key, const void *value) {
  NEED_BOUNDS(map_put, table, value);
  return __real_map_put(table, key, value);
}

void __wrap_map_erase(const vig_map *table, const void *key) {
  NEED_KEY(map_erase, map_has(table, key));
  __real_map_erase(table, key);
}

void __wrap_emap_expire(const vig_emap *table, vig_time cutoff) {
  NEED_PAST(emap_expire, cutoff);
  __real_emap_expire(table, cutoff);
}

bool __wrap_emap_put(const vig_emap *table, const void *key, const void *value, vig_time now) {
  NEED_NOW(emap_put, now);
  NEED_BOUNDS(emap_put, table, value);
  if (in_step)
    arrange_index(&table->table, key);
  return __real_emap_put(table, key, value, now);
}

void __wrap_emap_refresh(const vig_emap *table, const void *key, vig_time now) {
  NEED_NOW(emap_refresh, now);
  NEED_KEY(emap_refresh, emap_has(table, key));
  __real_emap_refresh(table, key, now);
}

void __wrap_emap_erase(const vig_emap *table, const void *key) {
  NEED_KEY(emap_erase, emap_has(table, key));
  __real_emap_erase(table, key);
}

vig_time __wrap_emap_stamp(const vig_emap *table, const void *key) {
  NEED_KEY(emap_stamp, emap_has(table, key));
  return __real_emap_stamp(table, key);
}

uint32_t __wrap_emap_index(const vig_emap *table, const void *key) {
  NEED_KEY(emap_index, emap_has(table, key));
  return __real_emap_index(table, key);
}

bool __wrap_emap_at(const vig_emap *table, uint64_t index, void *key, void *value) {
  NEED_APART(emap_at, table, key, value);
  return __real_emap_at(table, index, key, value);
}

void __wrap_tmap_expire(const vig_tmap *table, vig_time cutoff) {
  NEED_PAST(tmap_expire, cutoff);
  __real_tmap_expire(table, cutoff);
}

bool __wrap_tmap_put(const vig_tmap *table, const void *key, const void *value, uint64_t timer,
                     vig_time now) {
  need(now == step_time, "tmap_put is given a time that is not now");
  need(timer < declared(&table->table)->timers, "tmap_put is given a timer that has no lifetime");
  if (in_step)
    arrange_index(&table->table, key);
  return __real_tmap_put(table, key, value, timer, now);
}

void __wrap_tmap_erase(const vig_tmap *table, const void *key) {
  NEED_KEY(tmap_erase, tmap_has(table, key));
  __real_tmap_erase(table, key);
}

vig_time __wrap_tmap_deadline(const vig_tmap *table, const void *key) {
  NEED_KEY(tmap_deadline, tmap_has(table, key));
  return __real_tmap_deadline(table, key);
}

uint32_t __wrap_tmap_index(const vig_tmap *table, const void *key) {
  NEED_KEY(tmap_index, tmap_has(table, key));
  return __real_tmap_index(table, key);
}

bool __wrap_tmap_at(const vig_tmap *table, uint64_t index, void *key, void *value) {
  NEED_APART(tmap_at, table, key, value);
  return __real_tmap_at(table, index, key, value);
}

void __wrap_pool_expire(const vig_pool *pool, vig_time cutoff) {
  NEED_PAST(pool_expire, cutoff);
  __real_pool_expire(pool, cutoff);
}

bool __wrap_pool_take(const vig_pool *pool, uint32_t *index, vig_time now) {
  NEED_NOW(pool_take, now);
  if (in_step)
    arrange_index(&pool->table, NULL);
  return __real_pool_take(pool, index, now);
}

void __wrap_pool_refresh(const vig_pool *pool, uint64_t index, vig_time now) {
  NEED_NOW(pool_refresh, now);
  NEED_INDEX(pool_refresh, pool_has(pool, index));
  __real_pool_refresh(pool, index, now);
}

void __wrap_pool_release(const vig_pool *pool, uint64_t index) {
  NEED_INDEX(pool_release, pool_has(pool, index));
  __real_pool_release(pool, index);
}

void __wrap_vector_get(const vig_vector *vector, uint64_t index, void *value) {
  NEED_INDEX(vector_get, index < vector_length(vector));
  __real_vector_get(vector, index, value);
}

void __wrap_vector_set(const vig_vector *vector, uint64_t index, const void *value) {
  NEED_INDEX(vector_set, index < vector_length(vector));
  NEED_BOUNDS(vector_set, vector, value);
  __real_vector_set(vector, index, value);
}

bool __wrap_vector_append(const vig_vector *vector, const void *value) {
  NEED_BOUNDS(vector_append, vector, value);
  return __real_vector_append(vector, value);
}

bool __wrap_queue_push(const vig_queue *queue, const void *frame, size_t length, const void *tag) {
  need(length >= VIG_MIN_FRAME && length <= VIG_MAX_FRAME, "queue_push is given a wrong length");
  NEED_BOUNDS(queue_push, queue, tag);
  return __real_queue_push(queue, frame, length, tag);
}

void __wrap_queue_pop(const vig_queue *queue, void *frame, size_t length) {
  uint8_t tag[queue->table.value_size];
  need(queue_length(queue) > 0, "queue_pop is given an empty queue");
  need(length <= queue_peek(queue, tag), "queue_pop is given a length past the frame's");
  __real_queue_pop(queue, frame, length);
}

void __wrap_shelf_put(const vig_shelf *shelf, uint64_t index, const void *bytes, size_t length,
                      const void *tag) {
  NEED_INDEX(shelf_put, index < shelf->table.state->used);
  need(length <= VIG_MAX_FRAME, "shelf_put is given too many bytes");
  NEED_BOUNDS(shelf_put, shelf, tag);
  __real_shelf_put(shelf, index, bytes, length, tag);
}

uint32_t __wrap_shelf_peek(const vig_shelf *shelf, uint64_t index, void *tag) {
  NEED_INDEX(shelf_peek, index < shelf->table.state->used);
  return __real_shelf_peek(shelf, index, tag);
}

void __wrap_shelf_get(const vig_shelf *shelf, uint64_t index, void *bytes, size_t length) {
  uint8_t tag[shelf->table.value_size];
  NEED_INDEX(shelf_get, index < shelf->table.state->used);
  need(length <= __real_shelf_peek(shelf, index, tag), "shelf_get is given too great a length");
  __real_shelf_get(shelf, index, bytes, length);
}

void __wrap_signatures_get(const vig_signatures *set, uint64_t index, void *signature) {
  NEED_INDEX(signatures_get, index < signatures_count(set));
  __real_signatures_get(set, index, signature);
}

bool __wrap_lpm_add(const vig_lpm *routes, uint32_t prefix, uint64_t length, const void *value) {
  need(!in_nf_process, "lpm_add is called by nf_process");
  need(length <= 32, "lpm_add is given a length over 32");
  NEED_BOUNDS(lpm_add, routes, value);
  return __real_lpm_add(routes, prefix, length, value);
}

void __wrap_maglev_build(const vig_maglev *ring, const uint64_t *ids, uint64_t count) {
  need(!in_nf_process, "maglev_build is called by nf_process");
  need(count <= ring->table.state->capacity, "maglev_build is given too many ids");
  __real_maglev_build(ring, ids, count);
  arrange_members(&ring->table, ids, count);
}
// NOLINTEND(bugprone-reserved-identifier)
