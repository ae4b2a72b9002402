// Signatures lie in hash chains, by a key that is made of their first four bytes. A search makes
// that key at each place in the payload, and tries in full only those whose content lies there.
#include "letters.h"
#include "matching.h"
#include "records.h"

// Records count from 1, and 0 ends a chain.
typedef struct {
  uint32_t next, start, bucket, unused; // `start` is its key
} vig_indexed;

_Static_assert(sizeof(vig_indexed) == vig_signatures_header, "a record's header");

enum { KEY_BYTES = 4, NO_KEY = 1 << 20, BUCKETS = 16381 }; // a prime, so that every byte counts

void vig_signatures_create(const vig_signatures *table, uint64_t capacity) {
  vig_table_state *state = table->table.state;
  state->capacity = capacity;
  state->buckets = vig_allocate((BUCKETS + 1) * sizeof(uint32_t));
  state->frames = vig_allocate(capacity + 1); // which records a search has tried
  records_allocate(&table->table, capacity + 1);
}

// A letter has the same five low bits in either case.
static uint32_t key_at(const uint8_t *bytes) {
  return bytes[0] % 32u + bytes[1] % 32u * 32 + bytes[2] % 32u * 1024 + bytes[3] % 32u * 32768;
}

static vig_indexed *indexed(const vig_table *table, uint32_t slot) {
  return record_header(table, slot);
}

uint32_t signatures_count(const vig_signatures *set) { return set->table.state->used; }

bool signatures_add(const vig_signatures *set, const void *signature) {
  const vig_table *table = &set->table;
  vig_table_state *state = table->state;
  if (state->used == state->capacity)
    return false;
  uint32_t slot = ++state->used;
  vig_signature it;
  record_set_value(table, slot, signature);
  record_get_value(table, slot, &it);
  bool has_key = it.first.length >= KEY_BYTES && !it.first.is_absent;
  uint32_t key = has_key ? key_at(it.first.bytes) : NO_KEY;
  uint32_t bucket = has_key ? key % BUCKETS : BUCKETS;
  indexed(table, slot)->start = key;
  indexed(table, slot)->bucket = bucket;
  indexed(table, slot)->next = state->buckets[bucket];
  state->buckets[bucket] = slot;
  return true;
}

void signatures_get(const vig_signatures *set, uint64_t index, void *signature) {
  record_get_value(&set->table, index + 1, signature);
}

// In these two, `slot` and `which` name the content to the proof.
static bool is_at(uint32_t slot, unsigned which, const vig_content *it, const uint8_t *payload,
                  size_t at) {
  return is_same_text(payload + at, it->bytes, it->length, VIG_MAX_CONTENT, it->nocase);
}

static bool occurs(uint32_t slot, unsigned which, const vig_content *it, const uint8_t *payload,
                   size_t length) {
  size_t at = it->offset, end = it->end < length ? it->end : length;
  while (at + it->length <= end && !is_at(slot, which, it, payload, at))
    at++;
  return at + it->length <= end;
}

static bool has_flags(uint16_t flags, uint8_t mask, uint8_t wanted) {
  for (unsigned bit = 0; bit < 8; bit++)
    if ((mask >> bit & 1) && (flags >> bit & 1) != (wanted >> bit & 1))
      return false;
  return true;
}

static bool matches_at(const vig_table *table, uint32_t slot, const vig_traffic *traffic,
                       uint16_t flags, const uint8_t *payload, size_t length) {
  vig_signature it;
  record_get_value(table, slot, &it);
  return rule_matches(&it.header, traffic) && it.shortest <= length && length <= it.longest &&
         has_flags(flags, it.flags_mask, it.flags) &&
         occurs(slot, 0, &it.first, payload, length) == !it.first.is_absent &&
         occurs(slot, 1, &it.second, payload, length) == !it.second.is_absent &&
         occurs(slot, 2, &it.third, payload, length) == !it.third.is_absent &&
         occurs(slot, 3, &it.fourth, payload, length) == !it.fourth.is_absent;
}

static bool begins_at(const vig_table *table, uint32_t slot, const uint8_t *payload, size_t length,
                      size_t at) {
  vig_signature it;
  record_get_value(table, slot, &it);
  size_t end = at + it.first.length;
  return it.first.offset <= at && end <= it.first.end && end <= length &&
         is_at(slot, 0, &it.first, payload, at);
}

// The earliest of `best` and the chain's records that have the key, begin at that place, and match.
static uint32_t best_in(const vig_table *table, uint32_t bucket, uint32_t key, size_t at,
                        uint32_t best, const vig_traffic *traffic, uint16_t flags,
                        const uint8_t *payload, size_t length) {
  uint8_t *tried = table->state->frames;
  for (uint32_t slot = table->state->buckets[bucket]; slot; slot = indexed(table, slot)->next) {
    if (indexed(table, slot)->start == key && slot < best && !tried[slot] &&
        (key == NO_KEY || begins_at(table, slot, payload, length, at))) {
      tried[slot] = 1;
      best = matches_at(table, slot, traffic, flags, payload, length) ? slot : best;
    }
  }
  return best;
}

uint32_t signatures_search(const vig_signatures *set, const vig_traffic *traffic, uint16_t flags,
                           const void *payload, size_t length) {
  const vig_table *table = &set->table;
  uint32_t best = table->state->used + 1;
  memset(table->state->frames, 0, best);
  // The first turn is for the signatures that have no key, and each other for one place.
  for (size_t turn = 0; turn == 0 || turn - 1 + KEY_BYTES <= length; turn++) {
    uint32_t key = turn ? key_at((const uint8_t *)payload + (turn - 1)) : NO_KEY;
    best = best_in(table, turn ? key % BUCKETS : BUCKETS, key, turn ? turn - 1 : 0, best, traffic,
                   flags, payload, length);
  }
  return best - 1;
}
