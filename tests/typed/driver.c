// For each line "KIND PATH" of its input, a fork reads that file as the runtime does, and prints a
// line of what it holds or why it is refused. A line with the fork's status follows.
#include "../../libvig/records.h"
#include "../../runtime/linux/key_file.h"
#include "../../runtime/linux/process.h"
#include "../../runtime/linux/records.h"
#include "../../runtime/linux/table_files.h"
#include "assign.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

const char *vig_title = "typed";
const vig_hosted vig_outer = {.info = &vig_nf};

void *vig_allocate(size_t size) { return calloc(size + 1, 1); }
void *vig_resize(void *memory, size_t size) { return realloc(memory, size ? size : 1); }
void vig_warn(const char *format, ...) {}

char *vig_text(const char *format, ...) {
  char text[4096];
  va_list rest;
  va_start(rest, format);
  vsnprintf(text, sizeof text, format, rest);
  va_end(rest);
  return strdup(text);
}

void vig_fail(const char *format, ...) {
  char text[4096];
  va_list rest;
  va_start(rest, format);
  vsnprintf(text, sizeof text, format, rest);
  va_end(rest);
  for (const char *at = text; *at; at++)
    putchar(*at == '\n' ? ' ' : *at);
  fflush(stdout);
  _exit(2);
}

static void show(const void *data, size_t size) {
  for (size_t at = 0; at < size; at++)
    printf("%02x", ((const uint8_t *)data)[at]);
  putchar(' ');
}

// The ports of the addresses on each side of each end of two prefixes.
static void show_routes(const vig_lpm *routes) {
  static const uint32_t edges[] = {0x0a000000, 0x0b000000, 0xc0000200, 0xc0000300};
  for (uint32_t at = 0; at < 8; at++) {
    uint16_t port = 0;
    putchar(lpm_lookup(routes, edges[at / 2] - 1 + at % 2, &port) ? '0' + port : '-');
  }
  putchar(' ');
}

static void read_table(vig_table_option option) {
  vig_nf.state_create((uint64_t[]){1, 2});
  vig_table_option_load(&option);
  const vig_table *table = option.table->table;
  if (option.table->kind == VIG_LOAD_LPM)
    show_routes((const vig_lpm *)table);
  for (uint32_t row = 0; row < table->state->used; row++)
    show(record_key(table, row + (option.table->kind != VIG_LOAD_LIST)),
         table->key_size + table->value_size);
}

// The file holds what follows --set.
static void read_setting(const char *path) {
  vig_table_text file = vig_table_file_read(path);
  vig_assignment given = vig_assign("--set ", strndup((const char *)file.data, file.size));
  if (given.table)
    read_table((vig_table_option){
        given.table, NULL, {(const uint8_t *)given.rows, strlen(given.rows), true}});
  for (size_t i = 0; !given.table && i < vig_nf.setting_count; i++)
    show(vig_nf.settings[i].value, vig_nf.settings[i].size);
}

static void read_messages(const char *path) {
  vig_messages messages = vig_records_read(path, (vig_time)1 << 62);
  for (size_t i = 0; i < messages.count; i++) {
    printf("%lld:", (long long)messages.items[i].time);
    show(messages.items[i].data, messages.items[i].length);
  }
}

static void read_kind(const char *kind, const char *path) {
  uint8_t key[VIG_LINK_KEY];
  if (strcmp(kind, "key") == 0) {
    vig_key_file_read(path, key);
    show(key, sizeof key);
  } else if (strcmp(kind, "messages") == 0)
    read_messages(path);
  else if (strcmp(kind, "setting") == 0)
    read_setting(path);
  else
    read_table(
        (vig_table_option){vig_table_named(kind, strlen(kind)), path, vig_table_file_read(path)});
}

int main(void) {
  for (char kind[16], path[4096]; scanf("%15s %4095[^\n]", kind, path) == 2;) {
    if (fork() == 0) {
      read_kind(kind, path);
      fflush(stdout);
      _exit(0);
    }
    int status = 0;
    wait(&status);
    printf("\n%d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
    fflush(stdout);
  }
}
