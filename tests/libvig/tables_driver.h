// What tables_kit.py writes for the driver, from the contracts.
#ifndef VIGIL_TABLES_DRIVER_H
#define VIGIL_TABLES_DRIVER_H

#include <vigil/host.h>

typedef struct {
  uint64_t number; // or the size of the bytes
  void *bytes;
} argument;

uint64_t call_libvig(const char *name, const void *table, const argument *given);

#endif
