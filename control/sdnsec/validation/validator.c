// Recomputes the PVFs of a switch's reports (3.2.2, 4.2.2 and 4.3), a batch at a time.
#include "aes.h"
#include "itinerary.h"

enum { SWITCHES = 1 << 16, BATCH = 64, LANES = 8 };
enum { MOST_EXPLAINED = 32 }; // marks, since the search for skipped ones takes cubic time

struct validator {
  block keys[SWITCHES][ROUNDS + 1]; // only the pages of switches that exist are ever touched
  routes routes;
  mark marks[BATCH * MOST_MARKS];
};

bool validator_can_run(void) { return __builtin_cpu_supports("aes"); }

validator *validator_new(void) {
  validator *it = calloc(1, sizeof(validator));
  if (it && start_routes(&it->routes))
    return it;
  free(it);
  return NULL;
}

void validator_free(validator *it) {
  free_routes(&it->routes);
  free(it);
}

WITH_AES void validator_set_key(validator *it, uint16_t switch_id, const uint8_t *pvf_key) {
  expand_key(it->keys[switch_id], load(pvf_key));
}

bool validator_add(validator *it, const uint8_t *described) {
  return add_route(&it->routes, described);
}

INLINED uint64_t load_word(const uint8_t *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

// Equations 2 to 4: what the mark with this number encrypts. A PVF is the first half of a block.
INLINED block covered(const report *one, size_t number, block pvf) {
  uint64_t c = load_word(leg_of(one, one->marks[number].leg)) << 16 >> 16; // and two zeros
  block name = _mm_cvtsi64_si128((int64_t)c);
  return number ? _mm_unpacklo_epi64(pvf, name) : name;
}

INLINED const block *key_for(const validator *it, const report *one, size_t number) {
  return it->keys[one->marks[number].switch_id];
}

INLINED bool has_pvf(const report *one, block pvf) {
  return (uint64_t)_mm_cvtsi128_si64(pvf) == load_word(leg_of(one, legs_in(one)));
}

// A packet's rounds each wait for the one before, so several packets take each round together.
// One that has had all its marks repeats the last, to no effect.
INLINED void recompute_lanes(const validator *it, report *const lanes[LANES]) {
  block pvfs[LANES] = {0};
  for (size_t number = 0, most = 1; number < most; number++) {
    const block *keys[LANES];
#pragma clang loop unroll(full)
    for (size_t at = 0; at < LANES; at++) {
      size_t count = lanes[at]->count, own = number < count ? number : count - 1;
      keys[at] = key_for(it, lanes[at], own);
      pvfs[at] = covered(lanes[at], own, pvfs[at]) ^ keys[at][0];
      most = count > most ? count : most;
    }
#pragma clang loop unroll(full)
    for (size_t at = LANES; at < (size_t)LANES * ROUNDS; at++)
      pvfs[at % LANES] = _mm_aesenc_si128(pvfs[at % LANES], keys[at % LANES][at / LANES]);
#pragma clang loop unroll(full)
    for (size_t at = 0; at < LANES; at++) {
      pvfs[at] = _mm_aesenclast_si128(pvfs[at], keys[at][ROUNDS]);
      if (number + 1 == lanes[at]->count && !has_pvf(lanes[at], pvfs[at]))
        lanes[at]->fault = WRONG_PVF;
    }
  }
}

INLINED void recompute(const validator *it, report *batch, size_t count) {
  report *lanes[BATCH + LANES];
  size_t taken = 0;
  for (report *one = batch; one < batch + count; one++)
    if (!one->fault)
      lanes[taken++] = one;
  for (size_t at = taken; at % LANES; at++)
    lanes[at] = lanes[0];
  for (size_t at = 0; at < taken; at += LANES)
    recompute_lanes(it, lanes + at);
}

INLINED bool is_right_without(const validator *it, const report *one, size_t first, size_t end) {
  block pvf = {0};
  for (size_t number = 0; number < one->count; number++)
    if (number < first || number >= end)
      pvf = encrypted(key_for(it, one, number), covered(one, number, pvf));
  return has_pvf(one, pvf);
}

// A shortcut (2.1) leaves out the marks of switches that follow one another.
static WITH_AES __attribute__((cold)) void explain(const validator *it, const report *one,
                                                   finding *found) {
  for (size_t skips = 1; skips < MOST_HOPS && one->count <= MOST_EXPLAINED; skips++)
    for (size_t first = 1; first + skips <= one->count; first++)
      if (is_right_without(it, one, first, first + skips)) {
        for (size_t at = first; at < first + skips; at++)
          if (at == first || one->marks[at].switch_id != one->marks[at - 1].switch_id)
            found->skipped[found->skips++] = one->marks[at].switch_id;
        return;
      }
}

// A packet that is replayed before a detour gets a fresh number for it, so the older legs count
// too. That holds only at the egress switch: a failover path may lead back through any other.
static bool is_replay(validator *it, report *one) {
  size_t newest = one->leg;
  bool seen = repeats(history_at(one->route, one->place), seq_of(leg_of(one, newest)));
  if (one->place + 1 < one->route->is.count)
    return seen;
  for (size_t leg = newest; leg--;) {
    route *older = *link_to(&it->routes, id_of(leg_of(one, leg)));
    if (repeats(history_at(older, older->is.count - 1), seq_of(leg_of(one, leg)))) {
      one->leg = leg;
      seen = true;
    }
  }
  return seen;
}

// With many flows each step of a lookup misses the cache, so a whole batch takes it together.
static void fetch_routes(routes *all, const report *batch, size_t count) {
  uint32_t ids[BATCH];
  for (size_t at = 0; at < count; at++) {
    ids[at] = batch[at].size >= SHORTEST_HEADER ? id_of(leg_of(&batch[at], 0)) : 0;
    __builtin_prefetch((const void *)bucket_of(all, ids[at]));
  }
  for (size_t at = 0; at < count; at++)
    __builtin_prefetch(*bucket_of(all, ids[at]));
  for (size_t at = 0; at < count; at++) {
    const route *first = *bucket_of(all, ids[at]);
    if (first) {
      __builtin_prefetch(&first->stops[first->is.count - 1]);
      __builtin_prefetch(first->is.id == ids[at] ? first : first->next);
    }
  }
}

static void trace_all(validator *it, uint16_t reporter, report *batch, size_t count) {
  fetch_routes(&it->routes, batch, count);
  mark *room = it->marks;
  for (report *one = batch; one < batch + count; one++) {
    one->marks = room;
    one->fault = trace(one, &it->routes, reporter);
    if (one->fault)
      continue;
    room += one->count;
    for (size_t at = 0; at < sizeof(history); at += CACHE_LINE)
      __builtin_prefetch((uint8_t *)history_at(one->route, one->place) + at);
  }
}

static bool take(const list_reader *reader, void *list, size_t first, report *batch, size_t count) {
  void *items[BATCH];
  for (size_t at = 0; at < count; at++) {
    items[at] = reader->item(list, (ssize_t)(first + at));
    __builtin_prefetch(items[at]);
    __builtin_prefetch((uint8_t *)items[at] + CACHE_LINE);
    __builtin_prefetch((uint8_t *)items[at] + CACHE_LINE + CACHE_LINE / 2);
  }
  for (size_t at = 0; at < count; at++) {
    const uint8_t *quote;
    ssize_t size;
    if (reader->view(items[at], &quote, &size) != 0)
      return false;
    batch[at] = (report){.quote = quote, .size = size};
  }
  return true;
}

WITH_AES size_t validator_check(validator *it, uint16_t reporter, const list_reader *reader,
                                void *list, size_t first, size_t end, finding *found) {
  finding *next = found;
  for (size_t start = first; start < end; start += BATCH) {
    report batch[BATCH];
    size_t count = end - start < BATCH ? end - start : BATCH;
    if (!take(reader, list, start, batch, count))
      break;
    trace_all(it, reporter, batch, count);
    recompute(it, batch, count);
    for (size_t at = 0; at < count; at++) {
      // Only a report that is otherwise sound is remembered, so a forgery cannot spoil a number.
      if (!batch[at].fault && !is_replay(it, &batch[at]))
        continue;
      fault wrong = batch[at].fault ? batch[at].fault : REPLAY;
      *next = (finding){.report = start - first + at, .fault = wrong, .leg = batch[at].leg};
      if (wrong == WRONG_PVF)
        explain(it, &batch[at], next);
      next++;
    }
  }
  return next - found;
}
