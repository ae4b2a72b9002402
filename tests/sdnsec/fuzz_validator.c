// Gives the validator damaged reports, each in memory of just its size, and counts the faults.
//
// Its input is items of a kind (1), a switch (2), a size (2) and so many bytes.
#include "../../control/sdnsec/validation/validator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY, ROUTE, REPORT, COPIES = 300 };

typedef struct {
  uint8_t *bytes;
  size_t size;
} quote;

static void *item(void *list, ssize_t at) { return (quote *)list + at; }

static int view(void *it, const uint8_t **bytes, ssize_t *size) {
  *bytes = ((quote *)it)->bytes;
  *size = (ssize_t)((quote *)it)->size;
  return 0;
}

static size_t below(size_t count) { return (size_t)random() * count >> 31; }

static quote damaged(const uint8_t *sound, size_t size) {
  size_t kept = below(3) ? size : below(size + 1);
  quote made = {malloc(kept ? kept : 1), kept};
  memcpy(made.bytes, sound, kept);
  for (size_t left = kept ? below(4) : 0; left; left--)
    made.bytes[below(1 + below(kept))] ^= below(2) ? 1 << below(8) : below(256);
  return made;
}

static void check(validator *it, uint16_t reporter, const uint8_t *sound, size_t size,
                  size_t *totals) {
  quote quotes[COPIES];
  finding found[COPIES];
  for (size_t at = 0; at < COPIES; at++)
    quotes[at] = damaged(sound, size);
  size_t count =
      validator_check(it, reporter, &(list_reader){item, view}, quotes, 0, COPIES, found);
  totals[SOUND] += COPIES - count;
  for (size_t at = 0; at < count; at++)
    totals[found[at].fault]++;
  for (size_t at = 0; at < COPIES; at++)
    free(quotes[at].bytes);
}

int main(void) {
  static uint8_t bytes[9216];
  size_t totals[REPLAY + 1] = {0};
  validator *it = validator_new();
  for (uint8_t head[5]; fread(head, sizeof head, 1, stdin) == 1;) {
    uint16_t switch_id = head[1] << 8 | head[2];
    size_t size = head[3] << 8 | head[4];
    if (size > sizeof bytes || fread(bytes, 1, size, stdin) != size)
      abort();
    if (head[0] == KEY)
      validator_set_key(it, switch_id, bytes);
    else if (head[0] == ROUTE)
      validator_add(it, bytes);
    else
      check(it, switch_id, bytes, size, totals);
  }
  validator_free(it);
  for (size_t at = 0; at <= REPLAY; at++)
    printf("%zu\n", totals[at]);
  return 0;
}
