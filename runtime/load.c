#include "load.h"

#include "columns.h"
#include "rows.h"

#include <string.h>

enum { MOST_BYTES = 512, MOST_QUOTED = 48, SHORTEST_ROUTE = 6 };

typedef struct {
  const vig_loadable *table;
  vig_load_error *error;
  vig_rows rows;
  vig_number declared[3]; // the capacity, and any bounds
  bool bounded, past_header;
  vig_map prefixes; // an lpm's so far, since lpm_add does not tell of a repeat
} loader;

typedef struct {
  uint8_t key[MOST_BYTES], value[MOST_BYTES];
  struct {
    uint32_t address, length;
  } prefix;
} row;

static void say(loader *in, const char *text, size_t most) {
  char *at = in->error->text, *last = at + sizeof in->error->text - 1;
  while (*at)
    at++;
  for (; *text && most && at < last; text++, most--)
    *at++ = *text >= ' ' && *text <= '~' ? *text : '?';
  *at = '\0';
}

static bool say_all(loader *in, const char *const *parts) {
  for (; *parts; parts++)
    say(in, *parts, SIZE_MAX);
  return false;
}

// Adds these strings to the message, and is false.
#define REFUSE(in, ...) say_all(in, (const char *const[]){__VA_ARGS__, NULL})

static void quote_field(loader *in, const char *name) {
  REFUSE(in, name, " is '");
  say(in, in->rows.field, MOST_QUOTED);
  REFUSE(in, "'");
}

static bool refuse_shape(loader *in, const char *problem) {
  REFUSE(in, problem, "; a row of ", in->table->name, " is:");
  for (size_t i = 0; i < in->table->column_count; i++)
    if (vig_column_is_optional(in->table, i))
      REFUSE(in, " [", in->table->columns[i].name, "]");
    else
      REFUSE(in, " ", in->table->columns[i].name);
  return false;
}

static bool names_column(const loader *in, const char *field, size_t column) {
  return vig_is_word(field, in->table->columns[column].name);
}

static const char *first_row_hint(const loader *in) {
  if (in->past_header)
    return "";
  return names_column(in, in->rows.field, 0) ? " (a header must name just the columns, in order)"
                                             : " (start a title or a comment with #)";
}

static bool refuse_malformed(loader *in, const vig_column *column) {
  return REFUSE(in, "; expected ", vig_column_examples(column), first_row_hint(in));
}

static bool read_span(loader *in, const vig_column *column, uint8_t *object) {
  const char *problem = vig_column_read_span(column, in->rows.field, object);
  if (!problem)
    return true;
  quote_field(in, column->name);
  return *problem ? REFUSE(in, ", ", problem) : refuse_malformed(in, column);
}

static bool read_column(loader *in, const vig_column *column, bool is_value, uint8_t *object) {
  if (vig_column_is_span(column))
    return read_span(in, column, object);
  vig_number number;
  vig_parse_result result = vig_column_read(column, in->rows.field, object, &number);
  if (result != VIG_PARSED) {
    quote_field(in, column->name);
    if (result == VIG_INEXACT)
      return REFUSE(in, ", which would need rounding; give a whole number of its smallest unit");
    return refuse_malformed(in, column);
  }
  bool bounded = is_value && in->bounded, wide = vig_column_is_wide(column);
  vig_range range = wide ? (vig_range){0, VIG_HUGE - bounded} : vig_column_range(column);
  if (bounded && in->declared[1] > range.least)
    range.least = in->declared[1];
  if (bounded && in->declared[2] < range.most)
    range.most = in->declared[2];
  if (range.least <= number && number <= range.most)
    return true;
  quote_field(in, column->name);
  if (wide || range.least > range.most)
    return REFUSE(in, "; keep it within the bounds that NF_STATE declares, with these settings");
  vig_number_text least = vig_format_number(vig_column_unit(column), range.least);
  vig_number_text most = vig_format_number(vig_column_unit(column), range.most);
  return REFUSE(in, "; it must be from ", least.text, " to ", most.text);
}

static bool read_prefix(loader *in, row *out) {
  char *field = in->rows.field, *slash = field;
  size_t dots = 0;
  for (; *slash && *slash != '/'; slash++)
    dots += *slash == '.';
  vig_number address = 0, length = 0;
  bool parsed = *slash && dots == 3 && !slash[1 + strspn(slash + 1, "0123456789")];
  if (parsed) {
    *slash = '\0';
    parsed = vig_parse_number(VIG_UNIT_IPV4, field, &address) == VIG_PARSED &&
             vig_parse_number(VIG_UNIT_NUMBER, slash + 1, &length) == VIG_PARSED && length <= 32 &&
             *field != '-';
    *slash = '/';
  }
  if (!parsed) {
    quote_field(in, "the prefix");
    return REFUSE(in, "; expected one such as 192.0.2.0/24, from /0 to /32, with no leading zeros",
                  first_row_hint(in));
  }
  out->prefix.length = (uint32_t)length;
  out->prefix.address = (uint32_t)(address >> (32 - length) << (32 - length));
  if (out->prefix.address == address)
    return true;
  quote_field(in, "the prefix");
  vig_number_text network = vig_format_number(VIG_UNIT_IPV4, out->prefix.address);
  return REFUSE(in, ", which has host bits set; write ", network.text, slash,
                " or a longer prefix");
}

// The row's first field has been read.
static bool read_row(loader *in, row *out) {
  const vig_loadable *table = in->table;
  for (size_t i = 0; i < table->column_count; i++) {
    if (i > 0 && !vig_rows_field(&in->rows))
      return vig_column_is_optional(table, i) || refuse_shape(in, "too few fields");
    bool is_value = i >= table->key_columns;
    if (table->kind == VIG_LOAD_LPM && !is_value
            ? !read_prefix(in, out)
            : !read_column(in, &table->columns[i], is_value, is_value ? out->value : out->key))
      return false;
  }
  return !vig_rows_field(&in->rows) || refuse_shape(in, "too many fields");
}

static bool is_narrow(vig_port_range ports) { return ports.first > 0 || ports.last < UINT16_MAX; }

// A rule that could not do what it seems to say is a mistake.
static bool check_rule(loader *in, const vig_rule *rule) {
  if (rule->action > VIG_RULE_ALLOW || rule->direction < VIG_RULE_IN ||
      rule->direction > VIG_RULE_ANY)
    return REFUSE(in, "a rule starts with allow or deny, and then in, out or any");
  if (rule->src.version && rule->dst.version && rule->src.version != rule->dst.version)
    return REFUSE(in, "no packet has both an IPv4 and an IPv6 address; write a rule for each");
  bool has_ports = rule->protocol.first != rule->protocol.last ||
                   rule->protocol.first == VIG_PROTOCOL_TCP ||
                   rule->protocol.first == VIG_PROTOCOL_UDP;
  if (!has_ports && (is_narrow(rule->src_port) || is_narrow(rule->dst_port)))
    return REFUSE(in, "only the ports of tcp and udp are read; write any for both ports");
  return true;
}

static bool add_row(loader *in, const row *given) {
  if (in->table->holds_rules && !check_rule(in, (const void *)given->value))
    return false;
  const void *table = in->table->table;
  bool added = false;
  switch (in->table->kind) {
  case VIG_LOAD_MAP:
    if (map_has(table, given->key))
      return REFUSE(in, "an earlier row has this key; remove one of the two");
    added = map_put(table, given->key, given->value);
    break;
  case VIG_LOAD_LIST:
    added = vector_append(table, given->value);
    break;
  case VIG_LOAD_SIGNATURES:
    added = signatures_add(table, given->value);
    break;
  case VIG_LOAD_LPM:
    if (map_has(&in->prefixes, &given->prefix))
      return REFUSE(in, "an earlier row has this prefix; remove one of the two");
    added = map_put(&in->prefixes, &given->prefix, given->value) &&
            lpm_add(table, given->prefix.address, given->prefix.length, given->value);
    break;
  }
  vig_number_text capacity = vig_format_number(VIG_UNIT_NUMBER, in->declared[0]);
  return added || REFUSE(in, "too many rows: ", in->table->name, " holds ", capacity.text,
                         "; remove some, or raise its capacity");
}

// Whether the row names the columns, in order. Its first field has been read.
static bool is_header(const loader *in) {
  vig_rows ahead = in->rows;
  for (size_t i = 0; i < in->table->column_count; i++) {
    bool there = i == 0 || vig_rows_field(&ahead);
    if (!there && vig_column_is_optional(in->table, i))
      break;
    if (!there || !names_column(in, ahead.field, i))
      return false;
  }
  // A name such as `on` or `face` may be a value too.
  loader trial = *in;
  trial.error = &(vig_load_error){0};
  return !vig_rows_field(&ahead) && !read_row(&trial, &(row){0});
}

bool vig_load(const vig_loadable *table, vig_table_text text, vig_load_error *error) {
  loader in = {.table = table, .error = error};
  *error = (vig_load_error){0};
  in.bounded = table->declared_numbers(in.declared) > 1;
  vig_table_state prefixes = {.seed = {table->table->state->seed[0], table->table->state->seed[1]}};
  if (table->kind == VIG_LOAD_LPM) {
    size_t most = text.size / SHORTEST_ROUTE + 1;
    in.prefixes = (vig_map){{&prefixes, vig_map_header, sizeof((row){0}.prefix), 0}};
    vig_map_create(&in.prefixes, most < in.declared[0] ? most : (uint64_t)in.declared[0]);
  }
  bool going = true;
  for (vig_rows_open(&in.rows, text.data, text.size, text.semicolon_ends_row);
       going && vig_rows_next(&in.rows);) {
    if (!vig_rows_field(&in.rows))
      continue;
    row given = {0};
    going = (!in.past_header && is_header(&in)) || (read_row(&in, &given) && add_row(&in, &given));
    in.past_header = true;
  }
  error->line = in.rows.line;
  if (!in.rows.problem)
    return going;
  error->text[0] = '\0';
  return REFUSE(&in, in.rows.problem);
}
