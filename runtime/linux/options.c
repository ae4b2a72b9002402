#include "options.h"

#include "process.h"
#include "settings.h"
#include "units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "  --in PORT=FILE     replay a pcap or pcapng file into a port; ports count from 0\n"
    "  --out DIR          where a replay writes port0.pcap, port1.pcap, ... and log.txt\n"
    "  --iface NAME       run live, with this Linux interface as the next port\n"
    "  --set NAME=VALUE   change a setting, or fill a table: --set 'NAME=ROW;ROW'\n"
    "  --table NAME=FILE  fill a table from a text file, with one row on each line\n"
    "  --control PATH     messages for nf_control: a text file to replay, or a socket to make\n"
    "  --log FILE         where a live run appends the NF's log records\n"
    "  -- ARGUMENT...     for DPDK's EAL; live, the devices that they name become ports\n"
    "  -h, --help         show this\n";

static void print_help(void) {
  printf("Usage: %s --in PORT=FILE... --out DIR [OPTION]...\n", vig_nf.name);
  printf("       %s --iface NAME --iface NAME... [OPTION]... [-- EAL ARGUMENT...]\n\n%s\n",
         vig_nf.name, help);
  printf("  %-24s %-18s %s\n", "Setting", "Default", "Range");
  for (size_t i = 0; i < vig_nf.setting_count; i++) {
    const vig_setting *setting = &vig_nf.settings[i];
    printf("  %-24s %-18s %s to %s\n", setting->name,
           vig_format_number(setting->unit, setting->preset).text,
           vig_format_number(setting->unit, setting->least).text,
           vig_format_number(setting->unit, setting->most).text);
  }
  vig_print_tables();
}

static char *table_names(void) {
  char *known = vig_text("%s", vig_nf.loadable_count ? "; its tables are" : "");
  for (size_t i = 0; i < vig_nf.loadable_count; i++) {
    char *longer = vig_text("%s%s %s", known, i ? "," : "", vig_nf.loadables[i].name);
    free(known);
    known = longer;
  }
  return known;
}

static void add_table(vig_options *options, vig_table_option given) {
  for (size_t i = 0; i < options->table_count; i++)
    if (options->tables[i].table == given.table)
      vig_fail("the table %s is given twice; put all its rows in one place", given.table->name);
  size_t count = options->table_count++;
  options->tables = vig_resize(options->tables, (count + 1) * sizeof *options->tables);
  options->tables[count] = given;
}

static void take_table(vig_options *options, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals || !equals[1])
    vig_fail("--table %s: expected NAME=FILE", text);
  const vig_loadable *table = vig_loadable_find(text, equals - text);
  if (!table)
    vig_fail("%s has no table '%.*s' that NF_LOAD names%s", vig_nf.name, (int)(equals - text), text,
             table_names());
  add_table(options, (vig_table_option){table, equals + 1, vig_table_file_read(equals + 1)});
}

static _Noreturn void fail_unknown_setting(const char *name, int length) {
  char *known = vig_text("%s", vig_nf.settings[0].name);
  for (size_t i = 1; i < vig_nf.setting_count; i++) {
    char *longer = vig_text("%s, %s", known, vig_nf.settings[i].name);
    free(known);
    known = longer;
  }
  vig_fail("%s has no setting '%.*s'; its settings are %s%s", vig_nf.name, length, name, known,
           table_names());
}

static void take_setting(vig_options *options, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals)
    vig_fail("--set %s: expected NAME=VALUE", text);
  const vig_setting *setting = vig_setting_find(text, equals - text);
  const vig_loadable *table = vig_loadable_find(text, equals - text);
  // The table `routes` may well have a setting ROUTES for its capacity.
  if (table && (!setting || strncmp(text, table->name, equals - text) == 0)) {
    vig_table_text rows = {(const uint8_t *)equals + 1, strlen(equals + 1), true};
    add_table(options, (vig_table_option){table, NULL, rows});
    return;
  }
  if (!setting)
    fail_unknown_setting(text, (int)(equals - text));

  vig_number value;
  vig_parse_result result = vig_parse_number(setting->unit, equals + 1, &value);
  if (result == VIG_MALFORMED)
    vig_fail("--set %s: expected %s", text, vig_unit_examples(setting->unit));
  if (result == VIG_INEXACT)
    vig_fail("--set %s: that is not a whole number of %s", text,
             setting->unit == VIG_UNIT_TIME ? "nanoseconds" : "bits per second");
  if (!vig_setting_store(setting, value))
    vig_fail("--set %s: out of range; %s must be from %s to %s", text, setting->name,
             vig_format_number(setting->unit, setting->least).text,
             vig_format_number(setting->unit, setting->most).text);
  if (setting == VIG_PORTS_SETTING)
    options->ports = (uint16_t)value;
}

static void take_input(vig_options *options, const char *text) {
  size_t digits = strspn(text, "0123456789");
  if (digits == 0 || text[digits] != '=' || text[digits + 1] == '\0')
    vig_fail("--in %s: expected PORT=FILE, such as 0=inside.pcap", text);
  unsigned long port = strtoul(text, NULL, 10);
  if (port >= VIG_MAX_PORTS)
    vig_fail("--in %s: ports go from 0 to %d", text, VIG_MAX_PORTS - 1);
  size_t count = options->input_count++;
  options->inputs = vig_resize(options->inputs, (count + 1) * sizeof *options->inputs);
  options->inputs[count] = (vig_input_option){(uint16_t)port, text + digits + 1};
}

static void take_iface(vig_options *options, const char *name) {
  if (options->iface_count == VIG_MAX_PORTS)
    vig_fail("--iface %s: an NF has at most %d ports", name, VIG_MAX_PORTS);
  options->ifaces[options->iface_count++] = name;
}

static void take_once(const char **slot, const char *option, const char *value) {
  if (*slot)
    vig_fail("%s is given twice", option);
  *slot = value;
}

static void take_out(vig_options *options, const char *path) {
  take_once(&options->out, "--out", path);
}

static void take_log(vig_options *options, const char *path) {
  take_once(&options->log, "--log", path);
}

static void take_control(vig_options *options, const char *path) {
  take_once(&options->control, "--control", path);
}

typedef struct {
  const char *name;
  void (*take)(vig_options *options, const char *value);
  bool takes_many; // as in `--in 0=a.pcap 1=b.pcap`
} option;

static const option *find_option(const char *word) {
  static const option known[] = {
      {"--in", take_input, true},    {"--iface", take_iface, true},
      {"--set", take_setting, true}, {"--out", take_out, false},
      {"--log", take_log, false},    {"--control", take_control, false},
      {"--table", take_table, true},
  };
  size_t length = strcspn(word, "=");
  for (size_t i = 0; i < sizeof known / sizeof *known; i++)
    if (strlen(known[i].name) == length && memcmp(known[i].name, word, length) == 0)
      return &known[i];
  vig_fail("unknown %s '%s'; --help lists the options", *word == '-' ? "option" : "argument", word);
}

static void check_mode(const vig_options *options) {
  if (options->input_count) {
    if (options->iface_count)
      vig_fail("--in replays captures and --iface runs live; give one or the other");
    if (!options->out)
      vig_fail("a replay needs --out DIR, the folder for what each port sends");
    if (options->log)
      vig_fail("--log is for live runs; a replay writes its records to log.txt under --out");
  } else if (options->out) {
    vig_fail("--out is for a replay, which needs --in PORT=FILE");
  } else if (!options->iface_count && !options->eal_count) {
    vig_fail("nothing to run on; give --in PORT=FILE and --out DIR, or --iface NAME for each port");
  }
  if (options->control && !vig_nf.control)
    vig_fail("--control %s: %s has no nf_control to take messages", options->control, vig_nf.name);
}

void vig_options_parse(vig_options *options, int argc, char **argv) {
  int at = 1;
  while (at < argc && strcmp(argv[at], "--") != 0) {
    const char *word = argv[at++];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
      print_help();
      exit(EXIT_SUCCESS);
    }
    const option *found = find_option(word);
    const char *value = strchr(word, '=');
    if (value)
      value++;
    else if (at < argc && strncmp(argv[at], "--", 2) != 0)
      value = argv[at++];
    if (!value || !*value)
      vig_fail("%s needs a value; --help says which", found->name);
    found->take(options, value);
    while (found->takes_many && at < argc && argv[at][0] != '-')
      found->take(options, argv[at++]);
  }
  if (at < argc) {
    options->eal_arguments = argv + at + 1;
    options->eal_count = argc - at - 1;
  }
  check_mode(options);
}
