// Reads and writes numbers as people do: 5m, 203.0.113.1, 10Gbit. It needs no operating system.
#ifndef VIGIL_RUNTIME_UNITS_H
#define VIGIL_RUNTIME_UNITS_H

#include <vigil/host.h>

typedef enum {
  VIG_PARSED,
  VIG_MALFORMED,
  VIG_INEXACT, // not a whole number of nanoseconds, or of bits per second
} vig_parse_result;

typedef struct {
  char text[48];
} vig_number_text;

// Exact, but that a number far beyond 64 bits may come back as another that is beyond them too.
vig_parse_result vig_parse_number(vig_unit unit, const char *text, vig_number *value);

// For a value that fits 64 bits, signed or not. vig_parse_number reads the text back.
vig_number_text vig_format_number(vig_unit unit, vig_number value);

// What vig_parse_number accepts, to follow "expected".
const char *vig_unit_examples(vig_unit unit);

// The value of a hexadecimal digit, or -1.
int vig_hex_digit(int character);

// The length of `word` if `text` starts with it in any letter case, else 0.
size_t vig_starts_with(const char *text, const char *word);

// Whether the text is just that word, in either letter case.
bool vig_is_word(const char *text, const char *word);

// The size of the blank, line end, no-break space or byte-order mark that is there, else 0.
size_t vig_space_at(const char *at);

#endif
