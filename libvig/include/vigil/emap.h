// An expiring map: keys to values, each entry stamped with the time of its last use.
//
//   NF_STATE(name, emap, capacity, key type, value type);
//   NF_STATE(name, emap, capacity, key type, value type, least value, greatest value);
#ifndef VIGIL_EMAP_H
#define VIGIL_EMAP_H

#include <vigil/declare.h>

typedef struct {
  vig_time stamp;
  uint32_t chain;        // the next slot in its bucket, or in the free list
  uint32_t older, newer; // its neighbours by age
  uint32_t bucket;
} vig_emap_slot;

typedef struct {
  vig_emap_slot *slots; // slot 0 holds no entry: it ends every list
  uint32_t *buckets;
  uint8_t *entries; // for each slot, a key and then a value
  uint64_t seed[2];
  vig_time cutoff; // an entry stamped before this is gone, though it may still hold its slot
  uint32_t capacity, bucket_mask;
  uint32_t used; // slots above this have never held an entry
  uint32_t free;
} vig_emap_state;

typedef struct {
  vig_emap_state *state;
  uint32_t key_size, value_size;
} vig_emap;

#define VIG_STATE_emap(name, capacity, key_type, value_type, ...)                                  \
  VIG_DECLARE_STATE(name, emap, key_type, value_type, capacity, __VA_ARGS__)

// Removes the entries stamped before `cutoff`, which must be no later than `now`.
void emap_expire(const vig_emap *table, vig_time cutoff);

// Whether the key is there.
bool emap_has(const vig_emap *table, const void *key);

// Whether the key is there. If so its value is copied out; if not, `value` is left alone.
bool emap_get(const vig_emap *table, const void *key, void *value);

// Inserts or overwrites, and stamps. Returns false, changing nothing, for a new key when full.
bool emap_put(const vig_emap *table, const void *key, const void *value, vig_time now);

// Stamps a key, which must be there.
void emap_refresh(const vig_emap *table, const void *key, vig_time now);

// Removes a key, which must be there.
void emap_erase(const vig_emap *table, const void *key);

#endif
