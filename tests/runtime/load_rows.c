// Loads standard input into the table that argv[1] names, and prints each row's bytes or the error.
#include "../../libvig/records.h"
#include "load.h"

#include <stdio.h>
#include <stdlib.h>

void *vig_allocate(size_t size) { return calloc(size + 1, 1); }

int main(int argc, char **argv) {
  static uint8_t input[1 << 20];
  size_t size = fread(input, 1, sizeof input, stdin);
  uint8_t *text = memcpy(malloc(size ? size : 1), input, size);
  const vig_loadable *loadable = vig_nf.loadables;
  while (strcmp(loadable->name, argv[1]) != 0)
    loadable++;
  vig_nf.state_create((uint64_t[]){1, 2});
  vig_load_error error;
  bool loaded = vig_load(loadable, (vig_table_text){text, size, argc > 2}, &error);
  free(text);
  if (!loaded) {
    printf("%zu: %s\n", error.line, error.text);
    return 2;
  }
  const vig_table *table = loadable->table;
  for (uint32_t row = 0; row < table->state->used; row++) {
    const uint8_t *bytes = record_key(table, row + (loadable->kind != VIG_LOAD_LIST));
    for (uint32_t at = 0; at < table->key_size + table->value_size; at++)
      printf("%02x", bytes[at]);
    putchar('\n');
  }
}
