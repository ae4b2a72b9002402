// The text format of log records and of replayed control messages:
//
//   # vigil-records 1
//   1700000000.250000000 c0ffee
#ifndef VIGIL_RUNTIME_RECORDS_H
#define VIGIL_RUNTIME_RECORDS_H

#include <stdio.h>
#include <vigil/host.h>

typedef struct {
  vig_time time;
  uint8_t *data;
  size_t length;
} vig_timed_message;

typedef struct {
  vig_timed_message *items;
  size_t count;
} vig_messages;

// These two return false, with errno set, if the write fails.
bool vig_records_write_header(FILE *file);
bool vig_records_write(FILE *file, const vig_record *record, vig_time time);

// Whether a regular file starts as vig_records_write_header starts it.
bool vig_is_records_file(const char *path);

// Reads a whole file, or fails naming the line. Every time is before `end`.
vig_messages vig_records_read(const char *path, vig_time end);
void vig_messages_free(vig_messages *messages);

#endif
