// The messages that every switch takes from its controller. Nothing else adds to a table.
#ifndef SDNSEC_CONTROL_H
#define SDNSEC_CONTROL_H

#include "failover.h"
#include "trees.h"

enum { SET_KEYS = 1, SET_DETOUR, FORGET_DETOUR, ADD_TREE, FORGET_TREE, WATCH, UNWATCH };
enum { ASK_COUNTS = 8, ASK_STATUS, SET_FLOW, FORGET_FLOW };
enum { ID_SIZE = 3 };

static inline void forget(const vig_map *table, const void *key) {
  if (map_has(table, key))
    map_erase(table, key);
}

static inline void set_keys(const uint8_t *bytes) {
  secrets key = {.given = true};
  memcpy(key.entry, bytes, sizeof key.entry);
  memcpy(key.pvf, bytes + sizeof key.entry, sizeof key.pvf);
  cell_set(keys, &key);
}

static inline void set_detour(const uint8_t *where, const path *way) {
  if (way->count && is_well_formed(way))
    map_put(detours, where, way);
}

// A tree is never changed, so that no packet can follow two versions of one.
static inline void add_tree(uint32_t id, const uint8_t *it) {
  if (!map_has(trees, &id))
    map_put(trees, &id, it);
}

static inline void start_watching(uint32_t id, bool reports) {
  watch it = {0};
  map_get(watched, &id, &it);
  it.reports = reports;
  map_put(watched, &id, &it);
}

static inline void tell_counts(const uint8_t id[ID_SIZE]) {
  uint8_t record[21] = {COUNTS};
  watch it = {0};
  memcpy(record + 1, id, ID_SIZE);
  record[4] = map_get(watched, &(uint32_t){load24(id)}, &it);
  vig_store64(record + 5, it.passed);
  vig_store64(record + 13, it.diverted);
  vig_log(record, sizeof record);
}

static inline void tell_status(vig_time now) {
  uint8_t record[9] = {STATUS};
  uint64_t alive = 0;
  for (int port = 0; port < VIG_MAX_PORTS; port++)
    alive |= (uint64_t)is_alive(port, now) << port;
  vig_store64(record + 1, alive);
  vig_log(record, sizeof record);
}

static inline void obey(const vig_message *msg, vig_time now) {
  const uint8_t *data = msg->data;
  if (vig_message_is(msg, SET_KEYS, 2 * (size_t)VIG_BLOCK_MAC_KEY))
    set_keys(data + 1);
  else if (vig_message_is(msg, SET_DETOUR, sizeof(failure) + sizeof(path)))
    set_detour(data + 1, (const path *)(data + 1 + sizeof(failure)));
  else if (vig_message_is(msg, FORGET_DETOUR, sizeof(failure)))
    forget(detours, data + 1);
  else if (vig_message_is(msg, ADD_TREE, ID_SIZE + sizeof(tree)))
    add_tree(load24(data + 1), data + 1 + ID_SIZE);
  else if (vig_message_is(msg, FORGET_TREE, ID_SIZE))
    forget(trees, &(uint32_t){load24(data + 1)});
  else if (vig_message_is(msg, WATCH, ID_SIZE + 1))
    start_watching(load24(data + 1), data[1 + ID_SIZE]);
  else if (vig_message_is(msg, UNWATCH, ID_SIZE))
    forget(watched, &(uint32_t){load24(data + 1)});
  else if (vig_message_is(msg, ASK_COUNTS, ID_SIZE) && vig_log_room())
    tell_counts(data + 1);
  else if (vig_message_is(msg, ASK_STATUS, 0) && vig_log_room())
    tell_status(now);
}

#endif
