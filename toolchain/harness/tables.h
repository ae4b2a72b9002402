// Sets up the NF's tables, and checks them afterwards.
#ifndef VIGIL_HARNESS_TABLES_H
#define VIGIL_HARNESS_TABLES_H

#include "harness.h"

typedef enum {
  MAP,
  EMAP,
  INDEXED_EMAP,
  TMAP,
  INDEXED_TMAP,
  POOL,
  VECTOR,
  CELL,
  LIST,
  QUEUE,
  SHELF,
  SIGNATURES,
  LPM,
  MAGLEV
} structure;
typedef enum { UNBOUNDED, UNSIGNED, SIGNED, BIG_END_FIRST } reading;

typedef struct {
  vig_number least, most; // of its values
  const vig_table *table;
  structure kind;
  reading values;
  uint32_t timers;
} declaration;

typedef struct {
  byte_string key, value, frame; // an index, a position or an address is a uint32_t
  vig_time stamp;                // or a timed map's deadline
  uint32_t extra;                // an indexed map's index, or a route's length
} entry;

// Before the step. Entries go in from the oldest. Each record of a file is a key and an `extra`.
void declare(declaration table);
void put(const vig_table *table, entry row);
void put_many(const vig_table *table, const char *file, long first, long count, entry like);
void set_size(const vig_table *table, uint32_t size);

// What libVig is to choose in the step, where its contract leaves it free. Each emap_put, tmap_put
// and pool_take uses up one index. Calls of maglev_build count from 0; other keys go to its first
// member.
void choose_index(uint32_t index);
void choose_member(uint32_t build, const vig_table *table, byte_string key, uint32_t member);

// After it.
void predict_absent(const vig_table *table, byte_string key);
void predict_entry(const vig_table *table, entry row);
void predict_size(const vig_table *table, uint32_t size);

// For table_preconditions.c.
const declaration *declared(const vig_table *table);
void arrange_index(const vig_table *table, const void *key);
void arrange_members(const vig_table *table, const uint64_t *ids, uint64_t count);

#endif
