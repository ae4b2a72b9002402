#include "launch.h"

#include "process.h"
#include "settings.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

// A table reserves its worst case, and takes memory only as it fills.
void *vig_allocate(size_t size) {
  void *memory = mmap(NULL, size ? size : 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    vig_fail("cannot get the %zu MiB that the tables of %s need: %s; --set a smaller capacity",
             size >> 20, vig_nf.name, strerror(errno));
  madvise(memory, size, MADV_HUGEPAGE); // a hint: lookups in a large table miss the TLB
  return memory;
}

void vig_launch(vig_loop *loop, const vig_options *options, const uint64_t seed[2], vig_time now) {
  if (!vig_setting_store(VIG_PORTS_SETTING, loop->port_count))
    vig_fail("%s cannot have %u ports", vig_nf.name, loop->port_count);
  vig_doing.step = "NF_STATE";
  // The tables' hash is not cryptographic. If its key leaks, vig_random's must not.
  vig_random_seed(seed);
  uint64_t hashing[2];
  hashing[0] = vig_random();
  hashing[1] = vig_random();
  vig_nf.state_create(hashing);
  for (size_t i = 0; i < options->table_count; i++)
    vig_table_option_load(&options->tables[i]);
  vig_doing.step = "nf_init";
  if (!vig_loop_init(loop, now))
    vig_fail("%s refused to start: its nf_init returned false; check its settings and tables",
             vig_nf.name);
  vig_doing.step = NULL;
}
