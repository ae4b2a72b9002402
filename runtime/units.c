// Nothing here divides 128-bit numbers, which would need the compiler's support library.
#include "units.h"

// Digits stop counting here: beyond every setting's range, yet safe to multiply by any scale.
#define SATURATED ((vig_number)1 << 70)
#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
  const char *name;
  uint64_t scale;
} suffix;

// Largest first. The first name of each scale is the one that is written.
static const suffix time_units[] = {
    {"d", 86400 * VIG_SECOND},
    {"h", 3600 * VIG_SECOND},
    {"m", 60 * VIG_SECOND},
    {"min", 60 * VIG_SECOND},
    {"s", VIG_SECOND},
    {"sec", VIG_SECOND},
    {"ms", 1000000},
    {"us", 1000},
    {"\u00b5s", 1000},
    {"\u03bcs", 1000},
    {"ns", 1},
};
static const suffix rate_prefixes[] = {
    {"T", 1000000000000}, {"G", 1000000000}, {"M", 1000000}, {"k", 1000}};
static const suffix rate_units[] = {{"bit", 1}, {"bits", 1}, {"bit/s", 1}, {"bps", 1}};
static const suffix truth_words[] = {{"true", 1},  {"on", 1},  {"yes", 1},
                                     {"false", 0}, {"off", 0}, {"no", 0}};

static int lower(int character) {
  return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

int vig_hex_digit(int character) {
  int letter = lower(character);
  if (letter >= 'a' && letter <= 'f')
    return letter - 'a' + 10;
  return character >= '0' && character <= '9' ? character - '0' : -1;
}

size_t vig_starts_with(const char *text, const char *word) {
  size_t length = 0;
  for (; word[length]; length++)
    if (lower(text[length]) != lower(word[length]))
      return 0;
  return length;
}

bool vig_is_word(const char *text, const char *word) {
  size_t length = vig_starts_with(text, word);
  return length > 0 && text[length] == '\0';
}

static bool is_digit(char character, int base) {
  int digit = vig_hex_digit(character);
  return digit >= 0 && digit < base;
}

size_t vig_space_at(const char *at) {
  if (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')
    return 1;
  return vig_starts_with(at, "\u00a0") + vig_starts_with(at, "\ufeff");
}

static const char *past_spaces(const char *at) {
  for (size_t size; (size = vig_space_at(at));)
    at += size;
  return at;
}

static bool at_end(const char *at) { return *past_spaces(at) == '\0'; }

// Each take_ function moves `*at` past what it reads.
static const suffix *take_suffix(const char **at, const suffix *choices, size_t count) {
  const suffix *found = NULL;
  size_t longest = 0;
  for (size_t i = 0; i < count; i++) {
    size_t length = vig_starts_with(*at, choices[i].name);
    if (length > longest) {
      longest = length;
      found = &choices[i];
    }
  }
  *at += longest;
  return found;
}

static size_t take_digits(const char **at, int base, vig_number *value) {
  size_t count = 0;
  for (*value = 0; is_digit(**at, base); count++) {
    *value = *value * base + vig_hex_digit(*(*at)++);
    if (*value > SATURATED)
      *value = SATURATED;
    if (**at == '_' && is_digit((*at)[1], base))
      ++*at;
  }
  return count;
}

typedef struct {
  vig_number whole;
  const char *fraction;
  size_t places;
} decimal;

static bool take_decimal(const char **at, decimal *number) {
  size_t digits = take_digits(at, 10, &number->whole);
  number->places = 0;
  if (**at == '.') {
    number->fraction = ++*at;
    for (; is_digit(**at, 10); ++*at)
      number->places++;
  }
  *at = past_spaces(*at);
  return digits + number->places > 0;
}

// The product is whole only if that of each tail of the fraction is, so work from the right.
static bool add_scaled(const decimal *number, uint64_t scale, vig_number *total) {
  uint64_t part = 0;
  for (size_t place = number->places; place-- > 0;) {
    part += (uint64_t)(number->fraction[place] - '0') * scale;
    if (part % 10)
      return false;
    part /= 10;
  }
  *total += number->whole * scale + part;
  return true;
}

static vig_parse_result parse_duration(const char *at, vig_number *value) {
  bool exact = true;
  uint64_t previous = UINT64_MAX;
  *value = 0;
  do {
    decimal number;
    if (!take_decimal(&at, &number))
      return VIG_MALFORMED;
    const suffix *unit = take_suffix(&at, time_units, COUNT(time_units));
    if (!unit || unit->scale >= previous)
      return VIG_MALFORMED;
    previous = unit->scale;
    exact &= add_scaled(&number, unit->scale, value);
    at = past_spaces(at);
  } while (*at);
  return exact ? VIG_PARSED : VIG_INEXACT;
}

static vig_parse_result parse_rate(const char *at, bool needs_unit, vig_number *value) {
  decimal number;
  if (!take_decimal(&at, &number))
    return VIG_MALFORMED;
  const suffix *prefix = take_suffix(&at, rate_prefixes, COUNT(rate_prefixes));
  if (at[0] == 'B' && at[1] == 'p') // "MBps" usually means bytes
    return VIG_MALFORMED;
  const suffix *unit = take_suffix(&at, rate_units, COUNT(rate_units));
  if (!at_end(at) || (!unit && (needs_unit || !prefix)))
    return VIG_MALFORMED;
  *value = 0;
  return add_scaled(&number, prefix ? prefix->scale : 1, value) ? VIG_PARSED : VIG_INEXACT;
}

static bool parse_ipv4(const char *at, vig_number *value) {
  *value = 0;
  for (int i = 0; i < 4; i++) {
    if (i > 0 && *at++ != '.')
      return false;
    bool zero_first = *at == '0'; // some programs read 010 as eight, and some as ten
    vig_number byte;
    size_t digits = take_digits(&at, 10, &byte);
    if (digits == 0 || byte > 255 || (zero_first && digits > 1))
      return false;
    *value = *value << 8 | byte;
  }
  return at_end(at);
}

static bool parse_mac(const char *at, char separator, int groups, vig_number *value) {
  size_t width = 12 / groups;
  *value = 0;
  for (int i = 0; i < groups; i++) {
    if (i > 0 && *at++ != separator)
      return false;
    vig_number group;
    size_t digits = take_digits(&at, 16, &group);
    if (digits != width && !(separator == ':' && digits == 1))
      return false;
    *value = *value << (4 * width) | group;
  }
  return at_end(at);
}

static bool parse_integer(const char *at, vig_number *value) {
  size_t hex = vig_starts_with(at, "0x");
  at += hex;
  return take_digits(&at, hex ? 16 : 10, value) > 0 && at_end(at);
}

static bool parse_truth(const char *at, vig_number *value) {
  const suffix *word = take_suffix(&at, truth_words, COUNT(truth_words));
  if (word)
    *value = word->scale;
  return word && at_end(at);
}

static vig_parse_result parse_magnitude(vig_unit unit, const char *at, vig_number *value) {
  // As a MAC address, 020000000001 is hexadecimal, so no number is read as decimal there.
  if ((unit != VIG_UNIT_MAC || vig_starts_with(at, "0x")) && parse_integer(at, value))
    return VIG_PARSED;
  bool parsed = false;
  switch (unit) {
  case VIG_UNIT_TIME:
    return parse_duration(at, value);
  case VIG_UNIT_BITRATE:
    return parse_rate(at, false, value);
  case VIG_UNIT_NUMBER:
    return parse_ipv4(at, value) ? VIG_PARSED : parse_rate(at, true, value);
  case VIG_UNIT_BOOL:
    parsed = parse_truth(at, value);
    break;
  case VIG_UNIT_IPV4:
    parsed = parse_ipv4(at, value);
    break;
  case VIG_UNIT_MAC:
    parsed = parse_mac(at, ':', 6, value) || parse_mac(at, '-', 6, value) ||
             parse_mac(at, '.', 3, value) || parse_mac(at, '\0', 1, value);
    break;
  }
  return parsed ? VIG_PARSED : VIG_MALFORMED;
}

vig_parse_result vig_parse_number(vig_unit unit, const char *text, vig_number *value) {
  const char *at = past_spaces(text);
  bool negative = *at == '-';
  if (negative || *at == '+')
    at++;
  vig_parse_result result = parse_magnitude(unit, at, value);
  if (result == VIG_PARSED && negative)
    *value = -*value;
  return result;
}

// Each put_ function returns the end of what it wrote.
static char *put_text(char *at, const char *text) {
  while (*text)
    *at++ = *text++;
  return at;
}

static char *put_digits(char *at, uint64_t value, unsigned base, int least_digits) {
  char digits[20];
  int count = 0;
  for (; value || count < least_digits; value /= base)
    digits[count++] = "0123456789abcdef"[value % base];
  while (count)
    *at++ = digits[--count];
  return at;
}

static char *put_duration(char *at, uint64_t value) {
  if (value == 0)
    return put_text(at, "0s");
  for (const suffix *unit = time_units; value; value %= unit->scale, unit++)
    if (value >= unit->scale)
      at = put_text(put_digits(at, value / unit->scale, 10, 1), unit->name);
  return at;
}

static char *put_rate(char *at, uint64_t value) {
  for (const suffix *prefix = rate_prefixes; prefix < rate_prefixes + COUNT(rate_prefixes);
       prefix++)
    if (value && value % prefix->scale == 0)
      return put_text(put_text(put_digits(at, value / prefix->scale, 10, 1), prefix->name), "bit");
  return put_text(put_digits(at, value, 10, 1), "bit");
}

static char *put_address(char *at, uint64_t value, int bytes, bool hex) {
  while (bytes--) {
    at = put_digits(at, value >> (8 * bytes) & 0xff, hex ? 16 : 10, hex ? 2 : 1);
    if (bytes)
      *at++ = hex ? ':' : '.';
  }
  return at;
}

vig_number_text vig_format_number(vig_unit unit, vig_number value) {
  vig_number_text result = {{0}};
  char *at = put_text(result.text, value < 0 ? "-" : "");
  uint64_t size = (uint64_t)(value < 0 ? -value : value);
  if (unit == VIG_UNIT_TIME)
    put_duration(at, size);
  else if (unit == VIG_UNIT_BITRATE)
    put_rate(at, size);
  else if (unit == VIG_UNIT_BOOL && size <= 1)
    put_text(at, size ? "true" : "false");
  else if (unit == VIG_UNIT_IPV4 && size >> 32 == 0)
    put_address(at, size, 4, false);
  else if (unit == VIG_UNIT_MAC && size >> 48 == 0)
    put_address(at, size, 6, true);
  else if (unit == VIG_UNIT_MAC)
    put_digits(put_text(at, "0x"), size, 16, 1);
  else
    put_digits(at, size, 10, 1);
  return result;
}

const char *vig_unit_examples(vig_unit unit) {
  static const char *const examples[] = {
      [VIG_UNIT_NUMBER] = "a whole number such as 1024 or 0x400, an IPv4 address or a rate",
      [VIG_UNIT_BOOL] = "true, false, on or off",
      [VIG_UNIT_TIME] = "a duration such as 100ms, 1.5s or 2h4m",
      [VIG_UNIT_IPV4] = "an IPv4 address such as 203.0.113.1, with no leading zeros",
      [VIG_UNIT_MAC] = "a MAC address such as 02:00:00:00:00:01",
      [VIG_UNIT_BITRATE] = "a rate in bits per second such as 64kbit or 2.5Gbit",
  };
  return examples[unit];
}
