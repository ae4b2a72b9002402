// Expiry is lazy: it only moves the cutoff, and an insertion takes over the oldest dead slot.
// So no call does work in proportion to the table's size.
#include <string.h>
#include <vigil/host.h>

static uint32_t bucket_count(uint32_t capacity) {
  uint32_t count = 1;
  while (count < capacity)
    count *= 2;
  return count;
}

size_t vig_emap_size(const vig_emap *table, uint32_t capacity) {
  size_t slot_size = sizeof(vig_emap_slot) + table->key_size + table->value_size;
  return ((size_t)capacity + 1) * slot_size + bucket_count(capacity) * sizeof(uint32_t);
}

void vig_emap_create(const vig_emap *table, uint32_t capacity, void *memory,
                     const uint64_t seed[2]) {
  vig_emap_state *map = table->state;
  *map = (vig_emap_state){.slots = memory, .seed = {seed[0], seed[1]}, .capacity = capacity};
  map->bucket_mask = bucket_count(capacity) - 1;
  map->buckets = (uint32_t *)(map->slots + capacity + 1);
  map->entries = (uint8_t *)(map->buckets + map->bucket_mask + 1);
}

static uint8_t *key_of(const vig_emap *table, uint32_t slot) {
  return table->state->entries + (size_t)slot * (table->key_size + table->value_size);
}

static uint64_t fold_product(uint64_t a, uint64_t b) {
  unsigned __int128 product = (unsigned __int128)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint32_t bucket_of(const vig_emap *table, const uint8_t *key) {
  const vig_emap_state *map = table->state;
  uint64_t hash = map->seed[0];
  for (uint32_t at = 0; at < table->key_size; at += 8) {
    uint64_t word = 0;
    memcpy(&word, key + at, table->key_size - at < 8 ? table->key_size - at : 8);
    hash = fold_product(hash ^ word, map->seed[1] ^ 0x9e3779b97f4a7c15);
  }
  return (uint32_t)fold_product(hash, 0x9e3779b97f4a7c15) & map->bucket_mask;
}

// The slot that holds the key, dead or alive, or 0.
static uint32_t find(const vig_emap *table, uint32_t bucket, const void *key) {
  const vig_emap_state *map = table->state;
  uint32_t slot = map->buckets[bucket];
  while (slot && memcmp(key_of(table, slot), key, table->key_size) != 0)
    slot = map->slots[slot].chain;
  return slot;
}

static uint32_t find_alive(const vig_emap *table, const void *key) {
  uint32_t slot = find(table, bucket_of(table, key), key);
  return table->state->slots[slot].stamp >= table->state->cutoff ? slot : 0;
}

static void leave_age_list(vig_emap_slot *slots, uint32_t slot) {
  slots[slots[slot].older].newer = slots[slot].newer;
  slots[slots[slot].newer].older = slots[slot].older;
}

static void join_age_list(vig_emap_slot *slots, uint32_t slot, vig_time now) {
  slots[slot].stamp = now;
  slots[slot].older = slots[0].older;
  slots[slot].newer = 0;
  slots[slots[0].older].newer = slot;
  slots[0].older = slot;
}

static void vacate(vig_emap_state *map, uint32_t slot) {
  uint32_t *link = &map->buckets[map->slots[slot].bucket];
  while (*link != slot)
    link = &map->slots[*link].chain;
  *link = map->slots[slot].chain;
  leave_age_list(map->slots, slot);
}

// A slot that is in no list, or 0 when every slot holds a live entry.
static uint32_t take_slot(vig_emap_state *map) {
  uint32_t slot = map->slots[0].newer;
  if (slot && map->slots[slot].stamp < map->cutoff) {
    vacate(map, slot);
    return slot;
  }
  slot = map->free;
  if (slot) {
    map->free = map->slots[slot].chain;
    return slot;
  }
  return map->used < map->capacity ? ++map->used : 0;
}

void emap_expire(const vig_emap *table, vig_time cutoff) {
  if (cutoff > table->state->cutoff)
    table->state->cutoff = cutoff;
}

bool emap_has(const vig_emap *table, const void *key) { return find_alive(table, key) != 0; }

bool emap_get(const vig_emap *table, const void *key, void *value) {
  uint32_t slot = find_alive(table, key);
  if (slot)
    memcpy(value, key_of(table, slot) + table->key_size, table->value_size);
  return slot != 0;
}

bool emap_put(const vig_emap *table, const void *key, const void *value, vig_time now) {
  vig_emap_state *map = table->state;
  uint32_t bucket = bucket_of(table, key);
  uint32_t slot = find(table, bucket, key);
  if (slot) {
    leave_age_list(map->slots, slot);
  } else {
    slot = take_slot(map);
    if (!slot)
      return false;
    memcpy(key_of(table, slot), key, table->key_size);
    map->slots[slot].bucket = bucket;
    map->slots[slot].chain = map->buckets[bucket];
    map->buckets[bucket] = slot;
  }
  memcpy(key_of(table, slot) + table->key_size, value, table->value_size);
  join_age_list(map->slots, slot, now);
  return true;
}

void emap_refresh(const vig_emap *table, const void *key, vig_time now) {
  uint32_t slot = find_alive(table, key);
  leave_age_list(table->state->slots, slot);
  join_age_list(table->state->slots, slot, now);
}

void emap_erase(const vig_emap *table, const void *key) {
  vig_emap_state *map = table->state;
  uint32_t slot = find_alive(table, key);
  vacate(map, slot);
  map->slots[slot].chain = map->free;
  map->free = slot;
}
