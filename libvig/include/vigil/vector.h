// Values by position.
//
//   NF_STATE(name, vector, length, value type [, least, greatest]);  starts as that many zeros
//   NF_STATE(name, list, capacity, value type [, least, greatest]);  starts empty
//   NF_STATE(name, cell, value type [, least, greatest]);            one value, at first zero
#ifndef VIGIL_VECTOR_H
#define VIGIL_VECTOR_H

#include <vigil/table.h>

VIG_DEFINE_KIND(vector, 0);
void vig_list_create(const vig_vector *table, uint64_t capacity);

#define VIG_STATE_vector(name, length, value_type, ...)                                            \
  VIG_DECLARE_STATE(name, vector, vig_vector, uint32_t, value_type, length, __VA_ARGS__)
#define VIG_STATE_list(name, capacity, value_type, ...)                                            \
  VIG_DECLARE_STATE(name, list, vig_vector, uint32_t, value_type, capacity, __VA_ARGS__)
#define VIG_STATE_cell(name, value_type, ...)                                                      \
  VIG_DECLARE_STATE(name, cell, vig_vector, uint32_t, value_type, 1, __VA_ARGS__)

uint32_t vector_length(const vig_vector *vector);

// The index must be below the length.
void vector_get(const vig_vector *vector, uint64_t index, void *value);
void vector_set(const vig_vector *vector, uint64_t index, const void *value);

// Adds to the end of a list. Returns false, changing nothing, when it is full.
bool vector_append(const vig_vector *vector, const void *value);

static inline void cell_get(const vig_vector *cell, void *value) { vector_get(cell, 0, value); }
static inline void cell_set(const vig_vector *cell, const void *value) {
  vector_set(cell, 0, value);
}

#endif
