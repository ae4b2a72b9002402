// Fills a table from text, with only what proofs assume of it. It needs no operating system.
#ifndef VIGIL_RUNTIME_LOAD_H
#define VIGIL_RUNTIME_LOAD_H

#include <vigil/host.h>

#define VIG_MAX_TABLE_TEXT ((size_t)256 << 20)

typedef struct {
  const uint8_t *data;
  size_t size;
  bool semicolon_ends_row;
} vig_table_text;

typedef struct {
  size_t line;
  char text[512]; // what is wrong, and what to do
} vig_load_error;

// Call it once for a table, after vig_nf.state_create and before nf_init. After a failure the table
// holds some of the rows, so the NF must not start.
bool vig_load(const vig_loadable *table, vig_table_text text, vig_load_error *error);

#endif
