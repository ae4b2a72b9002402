// Compares text. validator/searching.py says the same to the proofs.
#ifndef VIGIL_LETTERS_H
#define VIGIL_LETTERS_H

#include <vigil/types.h>

static inline uint8_t lowered(uint8_t byte) {
  return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

// Of the first `size` bytes, it compares at most `most`.
static inline bool is_same_text(const uint8_t *one, const uint8_t *other, size_t size, size_t most,
                                bool nocase) {
  for (size_t at = 0; at < most && at < size; at++)
    if (nocase ? lowered(one[at]) != lowered(other[at]) : one[at] != other[at])
      return false;
  return true;
}

#endif
