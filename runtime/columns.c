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

bool vig_column_is_optional(const vig_loadable *table, size_t column) {
  return column + table->optional_columns >= table->column_count;
}

vig_unit vig_column_unit(const vig_column *column) {
  if (column->kind == VIG_COLUMN_BYTES && column->width == IPV4_BITS)
    return VIG_UNIT_IPV4;
  return column->kind == VIG_COLUMN_BYTES && column->width == MAC_BITS ? VIG_UNIT_MAC
                                                                       : column->unit;
}

bool vig_column_is_span(const vig_column *column) { return column->kind >= VIG_COLUMN_PREFIX; }

const char *vig_column_examples(const vig_column *column) {
  static const char *const spans[] = {
      [VIG_COLUMN_PREFIX] = "an address or prefix such as 10.0.0.0/8 or 2001:db8::53, or any",
      [VIG_COLUMN_PORTS] = "a port from 0 to 65535, a range such as 5000-5010, or any",
      [VIG_COLUMN_PROTOCOLS] = "a protocol such as tcp, udp, icmp, icmpv6 or 47, or any",
  };
  if (vig_column_is_span(column))
    return spans[column->kind];
  if (column->words)
    return column->choices;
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

static bool find_word(const vig_word *words, const char *text, vig_number *number) {
  for (; words && words->name; words++)
    if (vig_is_word(text, words->name)) {
      *number = words->value;
      return true;
    }
  return false;
}

static bool take_mark(const char **at, char mark) {
  bool there = **at == mark;
  *at += there;
  return there;
}

// Takes a decimal number that is no greater than `most`.
static bool take_number(const char **at, uint32_t most, uint32_t *number) {
  const char *start = *at;
  for (*number = 0; **at >= '0' && **at <= '9' && *number <= most; ++*at)
    *number = *number * 10 + (uint32_t)(**at - '0');
  return *at > start && *number <= most;
}

static const char *read_prefix(const char *at, vig_ip_prefix *prefix) {
  char address[sizeof "ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255"] = {0};
  size_t dots = 0;
  for (size_t i = 0; *at && *at != '/' && i + 1 < sizeof address; i++, at++) {
    address[i] = *at;
    dots += *at == '.';
  }
  uint8_t bytes[IPV6_BYTES];
  vig_number ipv4;
  if (*address && parse_ipv6(address, bytes))
    *prefix = (vig_ip_prefix){.first = vig_load128(bytes), .version = 6};
  else if (dots == 3 && *address != '-' &&
           vig_parse_number(VIG_UNIT_IPV4, address, &ipv4) == VIG_PARSED)
    *prefix = (vig_ip_prefix){.first = (vig_ip_addr)ipv4, .version = 4};
  else
    return "";
  uint32_t bits = prefix->version == 4 ? IPV4_BITS : IPV6_BITS, length = bits;
  if ((take_mark(&at, '/') && !take_number(&at, bits, &length)) || *at)
    return bits == IPV4_BITS ? "whose length must be from /0 to /32"
                             : "whose length must be from /0 to /128";
  vig_ip_addr host_bits = length == bits ? 0 : ~(vig_ip_addr)0 >> (IPV6_BITS - bits + length);
  prefix->last = prefix->first | host_bits;
  return prefix->first & host_bits ? "which has host bits set; clear them, or give a longer prefix"
                                   : NULL;
}

static const char *read_ports(const char *at, vig_port_range *range) {
  uint32_t first, last;
  if (!take_number(&at, UINT16_MAX, &first))
    return "";
  last = first;
  bool goes_on = take_mark(&at, '-') || take_mark(&at, ':');
  if ((goes_on && !take_number(&at, UINT16_MAX, &last)) || *at)
    return "";
  *range = (vig_port_range){first, last};
  return first > last ? "which holds no port; put the lower one first" : NULL;
}

static const char *read_protocol(const char *at, vig_protocol_range *range) {
  static const vig_word names[] = {{1, "icmp"},    {2, "igmp"},   {6, "tcp"},        {17, "udp"},
                                   {33, "dccp"},   {47, "gre"},   {50, "esp"},       {51, "ah"},
                                   {58, "icmpv6"}, {58, "icmp6"}, {58, "ipv6-icmp"}, {89, "ospf"},
                                   {112, "vrrp"},  {132, "sctp"}, {136, "udplite"},  {0, NULL}};
  vig_number named;
  uint32_t number;
  if (find_word(names, at, &named))
    number = (uint32_t)named;
  else if (!take_number(&at, UINT8_MAX, &number) || *at)
    return "";
  *range = (vig_protocol_range){number, number};
  return NULL;
}

const char *vig_column_read_span(const vig_column *column, const char *text, uint8_t *object) {
  void *field = object + column->offset / 8;
  if (column->kind == VIG_COLUMN_PREFIX)
    *(vig_ip_prefix *)field = (vig_ip_prefix){.last = ~(vig_ip_addr)0};
  else if (column->kind == VIG_COLUMN_PORTS)
    *(vig_port_range *)field = (vig_port_range){0, UINT16_MAX};
  else
    *(vig_protocol_range *)field = (vig_protocol_range){0, UINT8_MAX};
  if (vig_is_word(text, "any") || vig_is_word(text, "*"))
    return NULL;
  if (column->kind == VIG_COLUMN_PREFIX)
    return read_prefix(text, field);
  return column->kind == VIG_COLUMN_PORTS ? read_ports(text, field) : read_protocol(text, field);
}

vig_parse_result vig_column_read(const vig_column *column, const char *text, uint8_t *object,
                                 vig_number *number) {
  if (column->kind == VIG_COLUMN_BYTES)
    return read_bytes(column, text, object + column->offset / 8, number);
  vig_parse_result result = vig_parse_number(column->unit, text, number);
  if (result != VIG_PARSED && find_word(column->words, text, number))
    result = VIG_PARSED;
  for (unsigned bit = 0; result == VIG_PARSED && bit < column->width; bit++) {
    unsigned at = column->offset + bit;
    object[at / 8] |= (uint8_t)((*number >> bit & 1) << at % 8);
  }
  return result;
}
