// A dead entry stays in its hash chain until its record is taken over.
#include "ages.h"

_Static_assert(sizeof(vig_aged) == vig_emap_header, "a record's header");

void vig_emap_create(const vig_emap *table, uint64_t capacity) {
  chains_create(&table->table, capacity);
}

static uint32_t find(const vig_table *table, const void *key) {
  return chain_find(table, key_bucket(table, key), key);
}

void emap_expire(const vig_emap *table, vig_time cutoff) { ages_expire(&table->table, cutoff); }

bool emap_has(const vig_emap *table, const void *key) {
  return is_alive(&table->table, find(&table->table, key));
}

bool emap_get(const vig_emap *table, const void *key, void *value) {
  uint32_t slot = find(&table->table, key);
  if (!is_alive(&table->table, slot))
    return false;
  record_get_value(&table->table, slot, value);
  return true;
}

// A record that is in no list, or 0 when every record is alive.
static uint32_t take_record(const vig_table *table) {
  uint32_t slot = oldest_dead(table);
  if (slot) {
    chain_remove(table, slot);
    age_leave(table, slot);
    return slot;
  }
  return table->state->used < table->state->capacity ? ++table->state->used : 0;
}

bool emap_put(const vig_emap *table, const void *key, const void *value, vig_time now) {
  const vig_table *inner = &table->table;
  uint32_t bucket = key_bucket(inner, key), slot = chain_find(inner, bucket, key);
  if (slot) {
    age_leave(inner, slot);
  } else {
    slot = take_record(inner);
    if (!slot)
      return false;
    record_set_key(inner, slot, key);
    chain_insert(inner, bucket, slot);
  }
  record_set_value(inner, slot, value);
  age_join_newest(inner, slot, now);
  return true;
}

void emap_refresh(const vig_emap *table, const void *key, vig_time now) {
  uint32_t slot = find(&table->table, key);
  age_leave(&table->table, slot);
  age_join_newest(&table->table, slot, now);
}

void emap_erase(const vig_emap *table, const void *key) {
  uint32_t slot = find(&table->table, key);
  age_leave(&table->table, slot);
  age_join_dead(&table->table, slot);
}

bool emap_full(const vig_emap *table) {
  return table->table.state->used == table->table.state->capacity && !oldest_dead(&table->table);
}

vig_time emap_stamp(const vig_emap *table, const void *key) {
  return age_of(&table->table, find(&table->table, key))->stamp;
}

uint32_t emap_index(const vig_emap *table, const void *key) { return find(&table->table, key) - 1; }

bool emap_at(const vig_emap *table, uint64_t index, void *key, void *value) {
  uint32_t slot = alive_at(&table->table, index);
  if (!slot)
    return false;
  record_get_key(&table->table, slot, key);
  record_get_value(&table->table, slot, value);
  return true;
}
