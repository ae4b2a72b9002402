// A ring of records, each with a length and a tag, beside a ring of frames.
#include "records.h"

typedef struct {
  uint32_t length, unused;
} vig_queued;

_Static_assert(sizeof(vig_queued) == vig_queue_header, "a record's header");

void vig_queue_create(const vig_queue *table, uint64_t capacity) {
  table->table.state->capacity = capacity;
  table->table.state->frames = vig_allocate(capacity * VIG_MAX_FRAME);
  records_allocate(&table->table, capacity);
}

static uint32_t slot_of(const vig_table_state *state, uint32_t position) {
  uint32_t slot = state->first + position;
  return slot < state->capacity ? slot : slot - state->capacity;
}

static uint8_t *frame_of(const vig_table_state *state, uint32_t slot) {
  return state->frames + (size_t)slot * VIG_MAX_FRAME;
}

uint32_t queue_length(const vig_queue *queue) { return queue->table.state->used; }

bool queue_push(const vig_queue *queue, const void *frame, size_t length, const void *tag) {
  vig_table_state *state = queue->table.state;
  if (state->used == state->capacity)
    return false;
  uint32_t slot = slot_of(state, state->used++);
  ((vig_queued *)record_header(&queue->table, slot))->length = length;
  record_set_value(&queue->table, slot, tag);
  memcpy(frame_of(state, slot), frame, length);
  return true;
}

uint32_t queue_peek(const vig_queue *queue, void *tag) {
  const vig_table_state *state = queue->table.state;
  if (state->used == 0)
    return 0;
  uint32_t length = ((vig_queued *)record_header(&queue->table, state->first))->length;
  record_get_value(&queue->table, state->first, tag);
  return length;
}

void queue_pop(const vig_queue *queue, void *frame, size_t length) {
  vig_table_state *state = queue->table.state;
  memcpy(frame, frame_of(state, state->first), length);
  state->first = slot_of(state, 1);
  state->used--;
}
