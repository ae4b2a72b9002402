// A queue of frames, first in, first out. Each has a tag, such as its port or its time.
//
//   NF_STATE(name, queue, capacity, tag type [, least tag, greatest tag]);
#ifndef VIGIL_QUEUE_H
#define VIGIL_QUEUE_H

#include <vigil/table.h>

#define VIG_MAX_QUEUED 1048576

VIG_DEFINE_KIND(queue, 8);

#define VIG_STATE_queue(name, capacity, tag_type, ...)                                             \
  VIG_DECLARE_STATE(name, queue, vig_queue, uint32_t, tag_type, capacity, __VA_ARGS__)

uint32_t queue_length(const vig_queue *queue);

// Copies in a frame of VIG_MIN_FRAME to VIG_MAX_FRAME bytes. False, changing nothing, when full.
bool queue_push(const vig_queue *queue, const void *frame, size_t length, const void *tag);

// The oldest frame's length, with its tag copied out; or 0 if there is none.
uint32_t queue_peek(const vig_queue *queue, void *tag);

// Removes the oldest frame, which must be there, and copies out its first `length` bytes.
void queue_pop(const vig_queue *queue, void *frame, size_t length);

#endif
