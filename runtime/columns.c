#include "columns.h"

#include <string.h>

enum { IPV4_BITS = 32, MAC_BITS = 48, IPV6_BITS = 128, IPV6_BYTES = 16 };

bool vig_column_is_wide(const vig_column *column) {
  return column->kind == VIG_COLUMN_BYTES && column->width > 64;
}

vig_range vig_column_range(const vig_column *column) {
  vig_number span = (vig_number)1 << (column->width < 64 ? column->width : 64);
  if (column->kind == VIG_COLUMN_SIGNED)
    return (vig_range){-(span >> 1), (span >> 1) - 1};
  return (vig_range){0, column->kind == VIG_COLUMN_BOOL ? 1 : span - 1};
}

vig_unit vig_column_unit(const vig_column *column) {
  if (column->kind == VIG_COLUMN_BYTES && column->width == IPV4_BITS)
    return VIG_UNIT_IPV4;
  return column->kind == VIG_COLUMN_BYTES && column->width == MAC_BITS ? VIG_UNIT_MAC
                                                                       : column->unit;
}

const char *vig_column_examples(const vig_column *column) {
  if (!vig_column_is_wide(column))
    return vig_unit_examples(vig_column_unit(column));
  return column->width == IPV6_BITS ? "an IPv6 address such as 2001:db8::1, or 32 hex digits"
                                    : "two hex digits for each byte";
}

static bool parse_hex(const char *at, uint8_t *bytes, size_t size, bool needs_separators) {
  at += vig_starts_with(at, "0x");
  for (size_t i = 0; i < size; i++, at += 2) {
    if (i > 0 && (*at == ':' || *at == '-'))
      at++;
    else if (i > 0 && needs_separators)
      return false;
    int high = vig_hex_digit(at[0]), low = high < 0 ? -1 : vig_hex_digit(at[1]);
    if (low < 0)
      return false;
    bytes[i] = (uint8_t)(high << 4 | low);
  }
  return *at == '\0';
}

// Takes a group of an IPv6 address, or the IPv4 address that ends one. Gives its size, or 0.
static size_t take_group(const char **at, vig_number *group) {
  const char *start = *at;
  for (*group = 0; *at < start + 4 && vig_hex_digit(**at) >= 0; ++*at)
    *group = *group * 16 + vig_hex_digit(**at);
  if (*at == start)
    return 0;
  if (**at != '.')
    return 2;
  while (**at)
    ++*at;
  return vig_parse_number(VIG_UNIT_IPV4, start, group) == VIG_PARSED ? 4 : 0;
}

static bool parse_ipv6(const char *at, uint8_t *bytes) {
  uint8_t given[IPV6_BYTES];
  size_t count = 0, before_gap = SIZE_MAX;
  while (*at) {
    if (at[0] == ':' && at[1] == ':' && before_gap == SIZE_MAX) {
      before_gap = count;
      at += 2;
      continue;
    }
    if (count > 0 && count != before_gap && *at++ != ':')
      return false;
    vig_number group;
    size_t size = take_group(&at, &group);
    if (size == 0 || count + size > IPV6_BYTES)
      return false;
    while (size--)
      given[count++] = (uint8_t)(group >> 8 * size);
  }
  if ((count == IPV6_BYTES) != (before_gap == SIZE_MAX))
    return false;
  memset(bytes, 0, IPV6_BYTES);
  for (size_t i = 0; i < count; i++)
    bytes[i < before_gap ? i : i + IPV6_BYTES - count] = given[i];
  return true;
}

static vig_number big_endian(const uint8_t *bytes, size_t size) {
  vig_number number = 0;
  for (size_t i = 0; i < size; i++)
    number = number > VIG_HUGE >> 8 ? VIG_HUGE : number << 8 | bytes[i];
  return number;
}

// A short array is a number, as it is in a spec: 8080 in two bytes is not 0x8080.
static vig_parse_result read_bytes(const vig_column *column, const char *text, uint8_t *bytes,
                                   vig_number *number) {
  size_t size = column->width / 8;
  bool wide = vig_column_is_wide(column);
  if (!wide && vig_parse_number(vig_column_unit(column), text, number) == VIG_PARSED) {
    for (size_t i = 0; i < size; i++)
      bytes[i] = (uint8_t)(*number >> 8 * (size - 1 - i));
    return VIG_PARSED;
  }
  if (!(size == IPV6_BYTES && parse_ipv6(text, bytes)) &&
      !(size > 1 && parse_hex(text, bytes, size, !wide)))
    return VIG_MALFORMED;
  *number = big_endian(bytes, size);
  return VIG_PARSED;
}

vig_parse_result vig_column_read(const vig_column *column, const char *text, uint8_t *object,
                                 vig_number *number) {
  if (column->kind == VIG_COLUMN_BYTES)
    return read_bytes(column, text, object + column->offset / 8, number);
  vig_parse_result result = vig_parse_number(column->unit, text, number);
  for (unsigned bit = 0; result == VIG_PARSED && bit < column->width; bit++) {
    unsigned at = column->offset + bit;
    object[at / 8] |= (uint8_t)((*number >> bit & 1) << at % 8);
  }
  return result;
}
