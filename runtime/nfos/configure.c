// All of start-up that depends on the NFs or on the user's text.
#include "host.h"

#include "assign.h"
#include "fail.h"
#include "key_text.h"
#include "load.h"
#include "state.h"
#include "units.h"

#include <nfos/multiboot.h>
#include <nfos/processor.h>
#include <string.h>

#define MAX_COMMAND_LINE 4096
#define ATTEST "--attest="

// Rows for a table, which wait until the settings are final.
typedef struct rows {
  const vig_loadable *table;
  vig_table_text text;
  struct rows *next;
} rows;

typedef struct {
  vig_boot *boot;
  const char *command_line;
  rows *tables;
  uint16_t ports; // as PORTS gave it, or 0
  bool has_key, has_seed;
  uint64_t seed;
} choices;

// The next word, in memory of its own; or NULL.
static const char *next_word(const char **text) {
  char word[MAX_COMMAND_LINE + 1];
  if (strnlen(*text, sizeof word) > MAX_COMMAND_LINE)
    vig_fail("a command line has at most %d bytes; give tables as modules", MAX_COMMAND_LINE);
  return nfos_next_word(text, word) ? vig_text("%s", word) : NULL;
}

static void add_rows(choices *given, const vig_loadable *table, vig_table_text text) {
  rows **end = &given->tables;
  for (; *end; end = &(*end)->next)
    if ((*end)->table == table)
      vig_fail("the table %s is given twice; put all its rows in one place", table->name);
  *end = vig_allocate(sizeof **end);
  **end = (rows){table, text, NULL};
}

// Whether the word is `option` and a number, which must then be in this range.
static bool takes_number(const char *word, const char *option, uint64_t least, uint64_t most,
                         uint64_t *number) {
  if (strncmp(word, option, strlen(option)) != 0)
    return false;
  vig_number value;
  if (vig_parse_number(VIG_UNIT_NUMBER, word + strlen(option), &value) != VIG_PARSED ||
      value < least || value > most)
    vig_fail("%s: expected a number from %lu to %lu", word, least, most);
  *number = (uint64_t)value;
  return true;
}

static void agree_key(choices *given, char *text) {
  uint8_t controller[VIG_LINK_KEY];
  if (!vig_image_shape.link || !vig_nf.agree || given->has_key)
    vig_fail("--attest is given twice, or this image was not made for it");
  vig_key_parse("the value of --attest", text, strlen(text), controller);
  if (!vig_nf.agree(given->command_line, controller, given->boot->link_key,
                    given->boot->link_hello))
    vig_fail("this image attests, and needs a TPM 2.0 with the FIFO interface");
  given->has_key = true;
}

static void take_option(choices *given, const char *word) {
  uint64_t rate;
  if (strcmp(word, "--unproved-nics") == 0) {
    given->boot->unproved_nics = true;
  } else if (strncmp(word, ATTEST, strlen(ATTEST)) == 0) {
    agree_key(given, vig_text("%s", word + strlen(ATTEST)));
  } else if (takes_number(word, "--seed=", 0, UINT64_MAX, &given->seed)) {
    given->has_seed = true;
  } else if (takes_number(word, "--link-rate=", 1, VIG_MAX_LINK_RATE, &rate)) {
    if (!vig_image_shape.link)
      vig_fail("%s: this image has no link", word);
    given->boot->link_rate = (uint16_t)rate;
  } else {
    vig_fail(
        "unknown option '%s'; there are --seed=N, --link-rate=N, --attest=KEY and --unproved-nics",
        word);
  }
}

static void take_setting(choices *given, const char *word) {
  vig_assignment done = vig_assign("", word);
  if (done.table)
    add_rows(given, done.table,
             (vig_table_text){(const uint8_t *)done.rows, strlen(done.rows), true});
  if (done.ports)
    given->ports = done.ports;
}

static void take_key(choices *given, const nfos_module *module) {
  if (!vig_image_shape.link)
    vig_fail("there is a link-key module, but this image has no link");
  if (given->has_key)
    vig_fail("the link-key module is given twice");
  if (module->size > VIG_MAX_KEY_TEXT)
    vig_fail("the link-key module is not a key file: it has over %d bytes", VIG_MAX_KEY_TEXT);
  char text[VIG_MAX_KEY_TEXT + 1];
  if (module->size)
    memcpy(text, module->data, module->size);
  vig_key_parse("the link-key module", text, module->size, given->boot->link_key);
  given->has_key = true;
}

static void take_table(choices *given, const char *name, const nfos_module *module) {
  if (module->size > VIG_MAX_TABLE_TEXT)
    vig_fail("the module for %s is too large: a table's file has at most %zu MiB", name,
             VIG_MAX_TABLE_TEXT >> 20);
  // GRUB puts an empty file at address 0.
  const uint8_t *data = module->size ? module->data : (const uint8_t *)"";
  add_rows(given, vig_table_named(name, strlen(name)), (vig_table_text){data, module->size, false});
}

static void take_module(choices *given, const nfos_module *module) {
  const char *rest = module->words, *kind = next_word(&rest), *name = next_word(&rest);
  if (kind && strcmp(kind, "link-key") == 0 && !name)
    take_key(given, module);
  else if (kind && strcmp(kind, "table") == 0 && name && !next_word(&rest))
    take_table(given, name, module);
  else
    vig_fail("a module is marked '%s'; expected `table NAME` or `link-key`", module->words);
}

static void create_state(const choices *given) {
  uint16_t ports = vig_loop_ports();
  if (vig_is_wrapped())
    ports = given->boot->inner_ports = given->ports ? given->ports : 2;
  else if (given->ports && given->ports != ports)
    vig_fail("PORTS=%u conflicts with this image, which has %u; leave PORTS out", given->ports,
             ports);
  vig_seeds seeds = vig_fixed_seeds(given->seed);
  if (given->has_seed)
    vig_warn("with --seed, others can predict the NF's random numbers and hashes");
  else
    nfos_random(&seeds, sizeof seeds);
  vig_create_state(ports, &seeds, nfos_has_aes());
}

static void load(const rows *given) {
  vig_load_error error;
  bool is_setting = given->text.semicolon_ends_row;
  if (!vig_load(given->table, given->text, &error))
    vig_fail("table %s, %s %zu: %s", given->table->name, is_setting ? "row" : "line", error.line,
             error.text);
  if (!is_setting && given->table->table->state->used == 0)
    vig_warn("the module for %s has no rows, so that table is empty", given->table->name);
}

void vig_configure(const void *multiboot_info, vig_boot *boot) {
  if (vig_is_wrapped() != vig_image_shape.wrapped)
    vig_fail("this kernel's NFs do not fit its shape");
  vig_title = vig_hosted_title();
  *boot = (vig_boot){.link_rate = 1};
  const char *rest = nfos_command_line(multiboot_info);
  choices given = {.boot = boot, .command_line = rest};

  for (const char *word; (word = next_word(&rest));)
    (*word == '-' ? take_option : take_setting)(&given, word);
  nfos_module module;
  for (size_t number = 0; nfos_module_find(multiboot_info, number, &module); number++)
    take_module(&given, &module);

  if (vig_image_shape.link && !given.has_key)
    vig_fail("this image has a link, and needs its key: module2 FILE link-key");
  if (vig_image_shape.link)
    nfos_random(boot->link_boot, sizeof boot->link_boot);
  create_state(&given);
  for (const rows *next = given.tables; next; next = next->next)
    load(next);
}
