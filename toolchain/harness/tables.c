// This reaches into libVig's state only to reach one that its contracts allow.
#include "tables.h"

#include "../../libvig/ages.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_TABLES = 256, MOST_CHOICES = 16384, MOST_BYTES = 512 };

static declaration tables[MOST_TABLES];
static uint32_t indices[MOST_CHOICES];
static struct {
  const vig_table *table;
  byte_string key;
  uint32_t build, member;
} members[MOST_CHOICES];
static size_t table_count, index_count, member_count;

static void insist(bool holds) {
  if (!holds) {
    puts("the counterexample's tables cannot be set up");
    exit(2);
  }
}

void declare(declaration table) {
  insist(table_count < MOST_TABLES);
  tables[table_count++] = table;
}

const declaration *declared(const vig_table *table) {
  size_t at = 0;
  while (at < table_count && tables[at].table != table)
    at++;
  insist(at < table_count);
  return &tables[at];
}

static uint32_t number_in(byte_string key) {
  uint32_t number = 0;
  memcpy(&number, key.data, key.length < sizeof number ? key.length : sizeof number);
  return number;
}

// Makes a free index the next to be given out. Dead records wait in a map's spare chain.
static void offer(const vig_table *table, const void *key, uint32_t index) {
  vig_table_state *state = table->state;
  uint32_t own = key ? chain_find(table, key_bucket(table, key), key) : 0;
  if (index >= state->capacity || alive_at(table, index) || is_alive(table, own))
    return;
  state->recent = 0; // libVig takes that record to be in its key's chain
  if (own) {
    chain_remove(table, own);
    chain_insert(table, state->bucket_count, own);
  }
  for (uint32_t slot = index + 1; slot > state->used; slot--) {
    age_join_dead(table, slot);
    if (key)
      chain_insert(table, state->bucket_count, slot);
  }
  state->used = state->used > index ? state->used : index + 1;
  age_leave(table, index + 1);
  age_join_dead(table, index + 1);
}

// Only the timer with the longest lifetime can have set every deadline that a proof allows. It may
// have had to start before time 0, which the C does not mind.
static bool put_until(const vig_table *table, entry row) {
  const vig_time *lifetimes = table->state->lifetimes;
  uint32_t longest = 0;
  for (uint32_t timer = 1; timer < VIG_MAX_TIMERS; timer++)
    longest = lifetimes[timer] > lifetimes[longest] ? timer : longest;
  return tmap_put((const void *)table, row.key.data, row.value.data, longest,
                  row.stamp - lifetimes[longest]);
}

static bool insert(const vig_table *table, entry row) {
  const void *handle = table, *key = row.key.data, *value = row.value.data;
  uint32_t number = number_in(row.key);
  switch (declared(table)->kind) {
  case MAP:
    return map_put(handle, key, value);
  case INDEXED_EMAP:
    offer(table, key, row.extra);
    return emap_put(handle, key, value, row.stamp) && emap_index(handle, key) == row.extra;
  case EMAP:
    return emap_put(handle, key, value, row.stamp);
  case INDEXED_TMAP:
    offer(table, key, row.extra);
    return put_until(table, row) && tmap_index(handle, key) == row.extra;
  case TMAP:
    return put_until(table, row);
  case POOL:
    offer(table, NULL, number);
    return pool_take(handle, &row.extra, row.stamp) && row.extra == number;
  case VECTOR:
  case CELL:
  case LIST:
    table->state->used = number;
    return vector_append(handle, value);
  case QUEUE:
    table->state->used = number;
    return queue_push(handle, row.frame.data, row.frame.length, value);
  case SHELF:
    shelf_put(handle, number, row.frame.data, row.frame.length, value);
    return true;
  case SIGNATURES:
    table->state->used = number;
    return signatures_add(handle, value);
  case LPM:
    return lpm_add(handle, number, row.extra, value);
  case MAGLEV:
    table->state->buckets[key_bucket(table, key)] = number_in(row.value);
    return true;
  }
  return false;
}

void put(const vig_table *table, entry row) { insist(insert(table, row)); }

void put_many(const vig_table *table, const char *file, long first, long count, entry like) {
  uint8_t record[MOST_BYTES + sizeof like.extra];
  size_t key_size = table->key_size ? table->key_size : sizeof(uint32_t);
  size_t size = key_size + sizeof like.extra;
  FILE *records = fopen(file, "rb");
  insist(records && fseek(records, first * (long)size, SEEK_SET) == 0);
  like.key = (byte_string){record, key_size};
  for (; count > 0; count--) {
    insist(fread(record, size, 1, records) == 1);
    memcpy(&like.extra, record + key_size, sizeof like.extra);
    put(table, like);
  }
  fclose(records);
}

// An lpm's further additions are ones that later routes have replaced.
void set_size(const vig_table *table, uint32_t size) {
  insist(declared(table)->kind != LPM || table->state->used <= size);
  table->state->used = size;
}

void choose_index(uint32_t index) {
  insist(index_count < MOST_CHOICES);
  indices[index_count++] = index;
}

void arrange_index(const vig_table *table, const void *key) {
  static size_t call;
  structure kind = declared(table)->kind;
  if (call < index_count && kind != EMAP && kind != TMAP)
    offer(table, key, indices[call]);
  call++;
}

void choose_member(uint32_t build, const vig_table *table, byte_string key, uint32_t member) {
  insist(member_count < MOST_CHOICES);
  members[member_count++] = (__typeof__(members[0])){table, key, build, member};
}

void arrange_members(const vig_table *table, const uint64_t *ids, uint64_t count) {
  static uint32_t build;
  uint32_t first = 0, *slots = table->state->buckets;
  while (first < count && !ids[first])
    first++;
  for (uint32_t slot = 0; slot < VIG_MAGLEV_SLOTS; slot++)
    slots[slot] = first;
  for (size_t at = 0; at < member_count; at++)
    if (members[at].build == build && members[at].table == table && members[at].member < count &&
        ids[members[at].member])
      slots[key_bucket(table, members[at].key.data)] = members[at].member;
  build++;
}

// Pops from a copy of the state, which leaves the queue as it is.
static bool queued(const vig_table *table, uint32_t position, void *tag, byte_string *frame) {
  static uint8_t data[VIG_MAX_FRAME];
  vig_table_state state = *table->state;
  vig_queue copy = {*table};
  copy.table.state = &state;
  if (position >= state.used)
    return false;
  while (position--)
    queue_pop(&copy, data, 0);
  *frame = (byte_string){data, queue_peek(&copy, tag)};
  queue_pop(&copy, data, frame->length);
  return true;
}

static bool shelved(const vig_shelf *shelf, uint32_t index, void *tag, byte_string *frame) {
  static uint8_t data[VIG_MAX_FRAME];
  if (index >= shelf->table.state->used)
    return false;
  *frame = (byte_string){data, shelf_peek(shelf, index, tag)};
  shelf_get(shelf, index, data, frame->length);
  return true;
}

// Fills in as much of the entry at `row->key` as the table can tell.
static bool look_up(const vig_table *table, entry *row) {
  static uint32_t value[MOST_BYTES / sizeof(uint32_t)];
  const void *handle = table, *key = row->key.data;
  uint32_t number = number_in(row->key);
  structure kind = declared(table)->kind;
  row->value = (byte_string){(const uint8_t *)value, table->value_size};
  switch (kind) {
  case MAP:
    return map_get(handle, key, value);
  case EMAP:
  case INDEXED_EMAP:
    if (!emap_get(handle, key, value))
      return false;
    row->stamp = emap_stamp(handle, key);
    row->extra = kind == EMAP ? 0 : emap_index(handle, key);
    return true;
  case TMAP:
  case INDEXED_TMAP:
    if (!tmap_get(handle, key, value))
      return false;
    row->stamp = tmap_deadline(handle, key);
    row->extra = kind == TMAP ? 0 : tmap_index(handle, key);
    return true;
  case POOL:
    row->stamp = age_of(table, alive_at(table, number))->stamp;
    return pool_has(handle, number);
  case VECTOR:
  case CELL:
  case LIST:
    if (number < vector_length(handle))
      vector_get(handle, number, value);
    return number < vector_length(handle);
  case QUEUE:
    return queued(table, number, value, &row->frame);
  case SHELF:
    return shelved(handle, number, value, &row->frame);
  case SIGNATURES:
    if (number < signatures_count(handle))
      signatures_get(handle, number, value);
    return number < signatures_count(handle);
  case LPM:
    return lpm_lookup(handle, number, value);
  case MAGLEV:
    return maglev_pick(handle, key, value);
  }
  return false;
}

void predict_absent(const vig_table *table, byte_string key) {
  predict(!look_up(table, &(entry){.key = key}), "a table has another key");
}

void predict_entry(const vig_table *table, entry row) {
  entry found = row;
  predict(look_up(table, &found) && same(found.value.data, found.value.length, row.value) &&
              same(found.frame.data, found.frame.length, row.frame) && found.stamp == row.stamp &&
              found.extra == row.extra,
          "a table entry differs");
}

void predict_size(const vig_table *table, uint32_t size) {
  predict(table->state->used == size, "a table's size differs");
}
