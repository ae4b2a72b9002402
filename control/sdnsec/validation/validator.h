// What reports.py calls. Routes come from the controller and are trusted; reports are not.
#ifndef SDNSEC_VALIDATOR_H
#define SDNSEC_VALIDATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { FLOW_PATH, FAILOVER_PATH, TREE };
enum { MOST_HOPS = 16, DEEPEST = 1024 }; // of a path, and of a tree

typedef struct {
  uint16_t switch_id;
  uint16_t above; // the place of the stop before it, or 0 for the first
  uint16_t port;  // by which a path leaves it
} stop;

// Its stops follow it.
typedef struct {
  uint32_t id;
  uint16_t count, egress;
  uint8_t kind, no_detour, dead_port, unused;
  uint8_t addresses[12]; // as the flow's frames start
} description;

typedef enum {
  SOUND,
  MALFORMED,
  UNKNOWN_ID,
  FORBIDDEN_DETOUR,
  WRONG_DETOUR,
  OFF_PATH,
  WRONG_EGRESS,
  WRONG_FLAG,
  WRONG_FRAME,
  WRONG_PVF,
  REPLAY,
} fault;

typedef struct {
  uint32_t report; // counted from `first`
  uint8_t fault, leg;
  uint16_t skips, skipped[MOST_HOPS];
} finding;

_Static_assert(sizeof(stop) == 6 && sizeof(description) == 24 && sizeof(finding) == 40, "packed");

typedef struct validator validator;

bool validator_can_run(void);
validator *validator_new(void);
void validator_free(validator *it);
void validator_set_key(validator *it, uint16_t switch_id, const uint8_t *pvf_key);
bool validator_add(validator *it, const uint8_t *described);

// The quotes are read where they lie, since packing them would cost more than checking them.
typedef struct {
  void *(*item)(void *list, ssize_t at);                         // PyList_GetItem
  int (*view)(void *item, const uint8_t **quote, ssize_t *size); // PyBytes_AsStringAndSize
} list_reader;

// It gives the number of findings, of which there may be one for each item from `first` to before
// `end`. It stops short if an item cannot be viewed.
size_t validator_check(validator *it, uint16_t reporter, const list_reader *reader, void *list,
                       size_t first, size_t end, finding *found);

#endif
