#include "letters.h"

#include <vigil/find.h>

uint32_t vig_find(const void *bytes, size_t length, const void *needle, size_t size) {
  size_t at = 0;
  while (at + size <= length &&
         !is_same_text((const uint8_t *)bytes + at, needle, size, VIG_MAX_NEEDLE, true))
    at++;
  return at + size <= length ? at : length;
}
