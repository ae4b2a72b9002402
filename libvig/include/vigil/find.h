// Looks for one short string.
#ifndef VIGIL_FIND_H
#define VIGIL_FIND_H

#include <vigil/types.h>

#define VIG_MAX_NEEDLE 16

// Where the needle first lies wholly in the bytes, or `length` if nowhere. ASCII letters match in
// either case.
uint32_t vig_find(const void *bytes, size_t length, const void *needle, size_t size);

#endif
